import { data, hasInstants, type LabelId, nameOf, placeOf, threadName, type TrackKind } from "../data";
import { bytes, count, countOf, duration, moment } from "../format";
import { circumstancesOf, type Item } from "../items";
import type { Fact } from "../panel";

const nouns: Record<TrackKind, string> = {
    tasks: "range",
    ranges: "range",
    calls: "call",
    waits: "wait",
    holds: "hold",
    sleeps: "sleep",
    blocks: "allocation",
    events: "event",
    states: "state",
};

function factsOfRun({ kind, slice }: Item): Fact[] {
    const length = slice.end - slice.begin;
    const names = slice.isMixed ? "of several names" : "of this name";
    const facts: Fact[] = [
        ["Merged", `${countOf(slice.count, nouns[kind])} ${names}`],
        ["Over", duration(length)],
    ];
    if (kind === "blocks") facts.push(["Size", `${bytes(slice.bytes)} in all`]);
    // The coverage is too coarse for the mean of a sparse run.
    if (!hasInstants(kind) && slice.coverage >= 0.05)
        facts.push(["Mean", `about ${duration((length * slice.coverage) / slice.count)}`]);
    return facts;
}

function factsOfOne({ kind, slice }: Item): Fact[] {
    if (kind === "events") return [];
    if (kind === "blocks") {
        const exactly = slice.bytes >= 1024 ? ` (${count(slice.bytes)} bytes)` : "";
        return [
            ["What", slice.isLeaked ? "an allocation that was never freed" : "an allocation"],
            ["Size", bytes(slice.bytes) + exactly],
        ];
    }
    const { is_unfinished, has_failed } = circumstancesOf(slice);
    const length = duration(slice.end - slice.begin);
    if (is_unfinished) return [["Duration", `unknown: no end in the ${length} that the trace shows`]];
    return [["Duration", has_failed ? `${length}, and then it gave up` : length]];
}

export function factsOf(item: Item): Fact[] {
    const { kind, slice, thread } = item;
    const facts = slice.count > 1 ? factsOfRun(item) : factsOfOne(item);
    facts.push(["At", moment(slice.begin, 1)], ["Thread", threadName(thread)]);
    const { other_thread, held_for } = circumstancesOf(slice);
    if (other_thread !== undefined) {
        const other = data.threads[other_thread];
        const process = other.process === thread.process ? "" : ` of ${nameOf(other.process)}`;
        facts.push([kind === "waits" ? "Held by" : "Ended by", threadName(other) + process]);
        // A waiter may be kept off its CPU for much longer than anyone held the lock.
        if (held_for !== undefined) facts.push(["Held for", `${duration(held_for)} of this wait`]);
    } else if (kind === "waits" && slice.particulars !== undefined) {
        facts.push(["Held by", "no thread that the trace shows"]);
    }
    return facts;
}

/** The call sites of a wait or a hold, each in one line. */
export function sitesOf({ kind, slice }: Item): Fact[] {
    const { site, other_site } = circumstancesOf(slice);
    const line = (title: string, label?: LabelId): Fact[] =>
        label === undefined ? [] : [[title, `${nameOf(label)} ${placeOf(label)?.brief ?? ""}`]];
    return [
        ...line(kind === "holds" ? "Locked in" : "Waiting in", site),
        ...line("Holder locked in", other_site),
    ];
}
