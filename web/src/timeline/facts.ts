import { hasInstants, nameOf, type TrackKind } from "../data";
import { countOf, duration, epochSeconds, moment } from "../format";
import type { Hit } from "./layout";

const nouns: Record<TrackKind, string> = {
    tasks: "range",
    ranges: "range",
    calls: "call",
    waits: "wait",
    holds: "hold",
    blocks: "allocation",
    events: "event",
};

export function factsOf({ band, row, slice }: Hit): [string, string][] {
    const length = slice.end - slice.begin;
    const facts: [string, string][] = [];
    if (slice.count > 1) {
        const names = slice.isMixed ? "of several names" : "of this name";
        facts.push(
            ["Merged", `${countOf(slice.count, nouns[row.kind])} ${names}`],
            ["Over", duration(length)],
        );
        // The coverage is too coarse for the mean of a sparse run.
        if (!hasInstants(row.kind) && slice.coverage >= 0.05)
            facts.push(["Mean", `about ${duration((length * slice.coverage) / slice.count)}`]);
    } else if (!hasInstants(row.kind)) {
        facts.push(["Duration", duration(length)]);
    } else if (row.kind === "blocks") {
        facts.push(["What", "an allocation"]);
    }
    facts.push(["At", moment(slice.begin, 1)], ["Thread", `${nameOf(band.thread.name)} ${band.thread.id}`]);
    return facts;
}

/** As options of `furrow view`. */
export function between(begin: number, end: number): string {
    return `--begin ${epochSeconds(Math.floor(begin))} --end ${epochSeconds(Math.ceil(end))}`;
}
