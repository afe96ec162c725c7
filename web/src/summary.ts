import { data, type Figure, type Notice } from "./data";
import { element, fill } from "./dom";
import { quantity } from "./format";

const noticeTitles = { loss: "Events were lost", warning: "Warning", hint: "Hint" };

function noticeBox({ kind, text }: Notice): HTMLElement {
    const box = element(`div.notice.${kind}`, element("strong", noticeTitles[kind]), element("span", text));
    if (kind === "loss") box.role = "alert";
    return box;
}

function tile({ title, value, unit, note, section }: Figure): HTMLElement {
    const parts = [
        element("span", title),
        element("strong", quantity(value, unit)),
        element("span.name", note),
    ];
    const made = Object.assign(element("a.tile", ...parts), { title: note });
    if (section !== undefined && data.tables.some((table) => table.section === section))
        made.href = `#${section}`;
    return made;
}

export function addSummary(section: HTMLElement): void {
    fill(
        section,
        ...data.notices.filter(({ kind }) => kind === "loss").map(noticeBox),
        element("div.heading", element("h1", data.title), element("span.status", data.facts.join(" · "))),
        element("div.tiles", ...data.figures.map(tile)),
        ...data.notices.filter(({ kind }) => kind !== "loss").map(noticeBox),
    );
}
