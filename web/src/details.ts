// The panel at the side, which says all that is known of what was clicked and shows its source.

import { data, type LabelId, nameOf, type Place, placeOf, type Row } from "./data";
import { button, type Child, element, fill, link } from "./dom";
import { duration, moment } from "./format";
import { HistogramPlot } from "./histogram";

export interface Details {
    label: LabelId;
    facts: [name: string, value: string][];
    /** By default, that of a table's row with the same label. */
    row?: Row;
    actions?: HTMLElement[];
    /** Prints the events. */
    command?: string;
}

/** What the panel needs of the timeline. */
export interface Guide {
    has(label: LabelId): boolean;
    findLongest(label: LabelId): void;
    reveal(begin: number, length: number): void;
}

const panel = element("aside.details");
panel.hidden = true;
panel.ariaLabel = "Details";
document.body.append(panel);

let plot: HistogramPlot | undefined;
let timer: number | undefined;
let guide: Guide | undefined;

function hideDetails(): void {
    clearTimeout(timer);
    panel.hidden = true;
}

addEventListener("dblclick", () => clearTimeout(timer));
addEventListener("keydown", (event) => {
    if (event.key === "Escape") hideDetails();
});

export function leadTo(timeline: Guide): void {
    guide = timeline;
}

export function commandBlock(command: string): HTMLElement {
    return element("code.command", command);
}

function excerpt({ source, line }: Place): Child[] {
    const lines: HTMLElement[] = [];
    for (let number = line - 4; number <= line + 6; number++) {
        const text = source.lines[number];
        if (text === undefined) continue;
        lines.push(element(number === line ? "div.current" : "div", element("span", String(number)), text));
    }
    const path = source.path.split("/").map(encodeURIComponent).join("/");
    // Two slashes would name a host.
    const isLocal = /^\/[^/]/.test(path);
    return [
        element("div.path", line > 0 ? `${source.path}:${line}` : source.path),
        source.lines[line] === undefined
            ? element("p.status", "The page does not hold the text of this line.")
            : element("pre.source", ...lines),
        source.is_newer && element("p.status", "The file has changed since the recording."),
        isLocal &&
            element(
                "div.links",
                link("Open in VS Code", `vscode://file${path}:${Math.max(line, 1)}`),
                Object.assign(link("Open the file", `file://${path}`), { target: "_blank" }),
            ),
    ];
}

/** The frames, and the source of the one that is chosen. */
function sourceBrowser(label: LabelId, stack: LabelId[]): Child[] {
    const shown = element("div.excerpt");
    const frames = stack.map((frame) => {
        const place = element("span.place", placeOf(frame)?.brief);
        const item = element("button", element("span.name", nameOf(frame)), place);
        item.title = nameOf(frame);
        item.addEventListener("click", () => choose(frame, item));
        return item;
    });
    function choose(frame: LabelId, chosen?: HTMLElement): void {
        for (const item of frames) item.ariaPressed = String(item === chosen);
        const place = placeOf(frame);
        fill(shown, ...(place ? excerpt(place) : [element("p.status", "No line is known for this frame.")]));
    }
    if (stack.length === 0 && !placeOf(label)) return [];
    choose(label, frames[stack.indexOf(label)]);
    const hasStack = stack.length > 0;
    return [
        element("h4", "Source"),
        shown,
        hasStack && element("h4", "Stack"),
        hasStack && element("div.list", ...frames),
    ];
}

function slowestList(slowest: NonNullable<Row["slowest"]>): HTMLElement {
    const items = slowest.map(([begin, length, thread, fields]) => {
        const when = element("span.place", `at ${moment(begin)} in ${nameOf(thread)}`);
        const item = element("button", element("span", duration(length)), element("span.name", fields), when);
        item.title = "Show in the timeline";
        item.addEventListener("click", () => {
            hideDetails();
            guide?.reveal(begin, length);
        });
        return item;
    });
    return element("div.list.slowest", ...items);
}

function rowOf(label: LabelId): Row | undefined {
    return data.tables.flatMap((table) => table.rows).find((row) => row.cells[0] === label && row.histogram);
}

function actionsFor(label: LabelId): HTMLElement[] | undefined {
    if (!guide?.has(label)) return undefined;
    const find = (): void => {
        hideDetails();
        guide?.findLongest(label);
    };
    return [button("Find in the timeline", find)];
}

function show({ label, facts, row = rowOf(label), actions = actionsFor(label), command }: Details): void {
    const chart = element("div");
    fill(
        panel,
        element("div.toolbar", element("h3", nameOf(label)), button("✕", hideDetails, "Close")),
        element("dl", ...facts.flatMap(([name, value]) => [element("dt", name), element("dd", value)])),
        actions && element("div.links", ...actions),
        ...sourceBrowser(label, row?.stack ?? []),
        row?.histogram && element("h4", "Durations"),
        chart,
        row?.slowest && element("h4", "Slowest"),
        row?.slowest && slowestList(row.slowest),
        command !== undefined && element("h4", "The events, with their fields"),
        command !== undefined && commandBlock(command),
    );
    panel.hidden = false;
    panel.scrollTop = 0;
    plot?.destroy();
    plot = row?.histogram && new HistogramPlot(chart, row.histogram);
}

/** A double click within `delay` milliseconds calls it off. */
export function showDetails(details: Details, delay = 0): void {
    clearTimeout(timer);
    if (delay > 0) timer = window.setTimeout(() => show(details), delay);
    else show(details);
}
