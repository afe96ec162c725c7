// What the panel says of a name as a whole: a table's row, or a frame of the flame graph.

import { data, type LabelId, nameOf, type Row, type SectionName, type Table, threadName } from "./data";
import { button, type Child, element } from "./dom";
import { bytes, duration, moment, quantity } from "./format";
import { HistogramPlot } from "./histogram";
import { circumstancesOf, type Guide, isInStretch, type Item, listedItems, particularsOf } from "./items";
import { type Content, type Fact, factList, openPanel } from "./panel";
import { sourceBrowser } from "./source";

const listedCount = 10;
let guide: Guide | undefined;

export function leadTo(timeline: Guide): void {
    guide = timeline;
}

/** Functions, allocations and locks can have the same name, so the section says which are meant. */
function isOf(section: SectionName, label: LabelId, { kind, slice, thread }: Item): boolean {
    if (section === "locks") {
        if (sectionOf(kind) !== "locks") return false;
        // The slice of a lock is named "wait for NAME", and its row "NAME" or "NAME in PROCESS".
        const names = [nameOf(slice.label), `${nameOf(slice.label)} in ${nameOf(thread.process)}`];
        return (
            circumstancesOf(slice).site === label || names.some((name) => name.endsWith(` ${nameOf(label)}`))
        );
    }
    return slice.label === label && sectionOf(kind) === section;
}

export function sectionOf(kind: Item["kind"]): SectionName {
    if (kind === "ranges" || kind === "tasks") return "ranges";
    if (kind === "states") return "cpu";
    return kind === "calls" ? "functions" : kind === "blocks" ? "memory" : kind === "events" ? kind : "locks";
}

export function itemsOf(section: SectionName, label: LabelId): Item[] {
    const items = guide?.select((item) => isOf(section, label, item)) ?? [];
    // A lock is of interest for its waits.
    return [...items.filter(({ kind }) => kind !== "holds"), ...items.filter(({ kind }) => kind === "holds")];
}

export function allocationsIn(name: string): Item[] {
    return guide?.select(({ kind, slice }) => kind === "blocks" && nameOf(slice.label) === name) ?? [];
}

/** The row that has the durations of all that are named like the item. */
export function rowOf({ kind, slice, origin }: Item): Item["origin"] {
    if (origin) return origin;
    for (const table of data.tables.filter(({ section }) => section === sectionOf(kind))) {
        const row = table.rows.find(({ cells, histogram }) => cells[0] === slice.label && histogram);
        if (row) return { table, row };
    }
    return undefined;
}

/** A heading and a histogram, and what draws that once it is in the document. */
export function durationsOf(row?: Row): Pick<Content, "parts" | "mount"> {
    const histogram = row?.histogram;
    if (histogram === undefined) return { parts: [] };
    const holder = element("div");
    const mount = (): (() => void) => {
        const plot = new HistogramPlot(holder, histogram);
        return () => plot.destroy();
    };
    return { parts: [element("h4", "Durations of all"), holder], mount };
}

function itemList(heading: string, name: string, items: Item[]): Child[] {
    const lines = items.slice(0, listedCount).map((item, index) => {
        const { kind, slice, thread } = item;
        const size = kind === "blocks" ? bytes(slice.bytes) : duration(slice.end - slice.begin);
        const when = `at ${moment(slice.begin)} in ${threadName(thread)}`;
        const fields = particularsOf(slice).fields.map(([field, value]) => `${field} = ${value}`);
        const line = element(
            "button",
            element("span", size),
            element("span.place", isInStretch(item) ? when : `${when} · outside this page`),
            fields.length > 0 && element("span.fields", fields.join(", ")),
        );
        line.title = isInStretch(item) ? "Show in the timeline" : "Show its details";
        line.addEventListener("click", () => guide?.tour(name, items, index));
        return line;
    });
    return lines.length > 0 ? [element("h4", heading), element("div.list.slowest", ...lines)] : [];
}

function findButton(name: string, items: Item[]): Child {
    const find = (): void => guide?.tour(name, items, Math.max(items.findIndex(isInStretch), 0));
    return items.length > 0 && element("div.links", button("Find in the timeline", find));
}

export function textOf({ columns }: Table, row: Row, column: number): string {
    const { unit } = columns[column];
    return unit === "label" ? nameOf(row.cells[column]) : quantity(row.cells[column], unit);
}

export function showRow(table: Table, row: Row): void {
    const [label] = row.cells;
    const name = nameOf(label);
    const facts = table.columns.map(({ title }, column): Fact => [title, textOf(table, row, column)]);
    const listed = listedItems(table, row);
    const hasBlocks = row.stack !== undefined || row.leaked !== undefined || row.held !== undefined;
    // Other allocations of the same line may have nothing to do with a leak.
    const inTimeline = hasBlocks ? [] : itemsOf(table.section, label);
    const finished = inTimeline.filter(
        ({ slice }) => slice.count === 1 && !circumstancesOf(slice).is_unfinished,
    );
    const hasOthers = listed.some((item) => !isInStretch(item));
    const heading = row.leaked ? "Largest blocks never freed" : row.held ? "Largest blocks held" : "Slowest";
    const durations = durationsOf(row);
    const parts = [
        factList(facts.slice(1).filter(([, value]) => value !== "")),
        findButton(name, inTimeline.length > 0 ? inTimeline : listed),
        ...sourceBrowser(label, row.stack ?? []),
        ...durations.parts,
        ...(hasOthers ? itemList("Slowest in this page's stretch", name, finished) : []),
        ...itemList(hasOthers ? `${heading}, of the whole trace` : heading, name, listed),
    ];
    openPanel({ title: name, parts, mount: durations.mount });
}

/** `items` are what "Find in the timeline" leads to. */
export function showFrame(label: LabelId, facts: Fact[], items: Item[]): void {
    const durations = durationsOf(
        items.length > 0 && items[0].kind === "calls" ? rowOf(items[0])?.row : undefined,
    );
    const parts = [
        factList(facts),
        findButton(nameOf(label), items),
        ...sourceBrowser(label, []),
        ...durations.parts,
    ];
    openPanel({ title: nameOf(label), parts, mount: durations.mount });
}
