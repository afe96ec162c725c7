import { data, type LabelId, nameOf } from "./data";
import type { Matcher } from "./dom";
import { briefName } from "./format";

const briefNames = new Map<LabelId, string>();

/** A name also matches as it is drawn, which is without template arguments and parameters. */
export function isMatch(label: LabelId, matches: Matcher): boolean {
    const name = nameOf(label);
    if (matches(name)) return true;
    if (!/[<([]/.test(name)) return false;
    let brief = briefNames.get(label);
    if (brief === undefined) briefNames.set(label, (brief = briefName(name)));
    return matches(brief);
}

/** By label. */
export function matchingLabels(matches: Matcher): boolean[] {
    return data.labels.map((_, label) => isMatch(label, matches));
}
