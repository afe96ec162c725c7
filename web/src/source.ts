// Source code in the panel of details.

import { type LabelId, nameOf, type Place, placeOf } from "./data";
import { type Child, element, fill, link } from "./dom";

/** With no more than `reach` lines on either side. */
function excerpt({ source, line }: Place, reach = 6): Child[] {
    const lines: HTMLElement[] = [];
    for (let number = line - Math.min(reach, 4); number <= line + reach; number++) {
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
export function sourceBrowser(label: LabelId, stack: LabelId[]): Child[] {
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

/** A call under a heading, with the lines around it. */
export function callSite(heading: string, site: LabelId | undefined): Child[] {
    const title = element("h4", heading);
    if (site === undefined) return [title, element("p.status", "The trace does not have this call site.")];
    const place = placeOf(site);
    const name = element(
        "div.links",
        element("span.name", nameOf(site)),
        element("span.place", place?.brief),
    );
    return [title, element("div.site", name, ...(place ? excerpt(place, 2) : []))];
}
