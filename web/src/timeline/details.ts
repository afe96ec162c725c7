// What the panel says of one range, call, wait, hold, allocation or event.

import { commandBlock, viewCommand, zoomCommand } from "../commands";
import { data, nameOf } from "../data";
import { durationsOf, rowOf, sectionOf, showRow } from "../details";
import { button, type Child, element } from "../dom";
import { circumstancesOf, isInStretch, type Item, particularsOf } from "../items";
import { type Content, type Fact, factList } from "../panel";
import { callSite, sourceBrowser } from "../source";
import { explanationOf } from "./causes";
import { factsOf } from "./facts";

function fieldList(heading: string, fields: Fact[]): Child[] {
    if (fields.length === 0) return [];
    const list = factList(fields);
    list.classList.add("fields");
    return [element("h4", heading), list];
}

function ownPage({ slice: { begin, end } }: Item, reason: string): Child[] {
    const margin = Math.max((end - begin) / 4, 1000);
    return [
        element("p.status", `${reason} This makes a page that has it:`),
        commandBlock(zoomCommand(begin - margin, end + margin)),
    ];
}

/** Says why the timeline or the panel lacks something, and how to get it. */
function shortcomings(item: Item, isDrawn: boolean): Child[] {
    const { kind, slice } = item;
    if (circumstancesOf(slice).lacks_begin)
        return [
            element(
                "p.status",
                "The trace lacks its begin. Its end, which is among the events, tells the duration.",
            ),
        ];
    if (!isInStretch(item))
        return ownPage(item, "It lies outside the stretch that this page's timeline holds.");
    if (!isDrawn) return ownPage(item, "The timeline had no room for it.");
    const needsParticulars = slice.count === 1 && !["calls", "blocks", "states"].includes(kind);
    if (!needsParticulars || slice.particulars !== undefined) return [];
    return ownPage(
        item,
        `The page had no room for its ${sectionOf(kind) === "locks" ? "call sites" : "fields"}.`,
    );
}

function lockSites({ kind, slice }: Item): Child[] {
    if (slice.particulars === undefined) return [];
    const { site, other_thread, other_site } = circumstancesOf(slice);
    if (kind === "holds") return callSite("Locked in", site);
    if (sectionOf(kind) !== "locks") return [];
    return [
        ...callSite("Waiting in", site),
        ...(other_thread === undefined ? [] : callSite("The holder locked it in", other_site)),
    ];
}

/** `isDrawn` says whether the timeline has a place for it. */
export function contentOf(item: Item, isDrawn: boolean, actions: Child[]): Content {
    const { kind, slice, thread } = item;
    const { fields, endFields } = particularsOf(slice);
    const { other_thread } = circumstancesOf(slice);
    const threads = other_thread === undefined ? [thread] : [thread, data.threads[other_thread]];
    const origin = rowOf(item);
    const durations = durationsOf(origin?.row);
    const explanation = explanationOf(item);
    const summary = kind === "blocks" ? "All of this stack" : "All of this name";
    const parts = [
        factList(factsOf(item)),
        element("div.links", ...actions, origin && button(summary, () => showRow(origin.table, origin.row))),
        ...shortcomings(item, isDrawn),
        ...fieldList("Fields", fields),
        ...fieldList("Fields at its end", endFields),
        ...explanation.parts,
        ...lockSites(item),
        ...sourceBrowser(slice.label, origin?.row.stack ?? []),
        ...durations.parts,
        element("h4", threads.length > 1 ? "The events of both threads" : "The events of its thread"),
        commandBlock(viewCommand(slice.begin, slice.end, [...new Set(threads)])),
    ];
    const mount = (): (() => void) => {
        const undoings = [explanation.mount?.(), durations.mount?.()];
        return () => undoings.forEach((undo) => undo?.());
    };
    return { title: nameOf(slice.label), parts, mount };
}
