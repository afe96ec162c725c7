// What the page holds of --profile: see src/report/html/profile.cpp.

import { type CauseRow, data, type Flame, type LabelId, type StacksOverTime, type Thread } from "./data";
import type { Item } from "./items";
import type { Slice } from "./timeline/row";

/** In the order of their numbers. Each has a colour in style.css. */
export const causeKinds = ["running", "preempted", "lock", "io", "sleep", "other"];

export function statesOf(numbers: number[]): Slice[] {
    const slices: Slice[] = [];
    for (let at = 0, end = 0; at < numbers.length; at += 5) {
        const [gap, length, causeKind, label, count] = numbers.slice(at, at + 5);
        const begin = end + gap;
        end = begin + length;
        slices.push({
            begin,
            end,
            label,
            count,
            causeKind,
            coverage: 1,
            isMixed: count > 1,
            bytes: 0,
            isLeaked: false,
        });
    }
    return slices;
}

export function causesOf({ thread, slice }: Item): CauseRow[] | undefined {
    return data.profile?.causes.find(
        ([index, begin, end]) => data.threads[index] === thread && begin === slice.begin && end === slice.end,
    )?.[3];
}

/** The weight of each node within the stretch, without its children's. The root is the first. */
function ownWeights(stacks: StacksOverTime, begin: number, end: number, thread?: Thread): number[] {
    const weights = new Array<number>(stacks.nodes.length / 2 + 1).fill(0);
    stacks.threads.forEach((pieces, place) => {
        if (thread && data.threads[data.profile?.states[place].thread ?? 0] !== thread) return;
        for (let at = 0, start = 0; at < pieces.length && (start += pieces[at]) <= end; at += 4) {
            const length = pieces[at + 1];
            const inside = Math.min(start + length, end) - Math.max(start, begin);
            if (inside >= 0) weights[pieces[at + 2]] += pieces[at + 3] * (length === 0 ? 1 : inside / length);
        }
    });
    return weights;
}

/** Of one thread, or else of all. `sides` are the stacks on the CPU, those off it, or both. */
export function flameOf(
    title: string,
    sides: StacksOverTime[],
    begin: number,
    end: number,
    thread?: Thread,
): Flame {
    interface Merged {
        total: number;
        children: Map<string, [LabelId, Merged]>;
    }
    const root: Merged = { total: 0, children: new Map() };
    for (const stacks of sides) {
        const totals = ownWeights(stacks, begin, end, thread);
        for (let node = totals.length - 1; node > 0; node--)
            totals[stacks.nodes[2 * node - 2]] += totals[node];
        const merged = [root];
        root.total += totals[0];
        for (let node = 1; node < totals.length; node++) {
            if (totals[node] === 0) continue;
            const [parent, label] = stacks.nodes.slice(2 * node - 2, 2 * node);
            const [name] = data.labels[label];
            const entry = merged[parent].children.get(name) ?? [label, { total: 0, children: new Map() }];
            merged[parent].children.set(name, entry);
            merged[node] = entry[1];
            entry[1].total += totals[node];
        }
    }
    const nodes: number[] = [];
    const list = ({ children }: Merged, depth: number): void => {
        for (const [label, child] of children.values()) {
            nodes.push(depth, label, child.total);
            list(child, depth + 1);
        }
    };
    list(root, 0);
    return { title, unit: "ns", nodes, total: root.total };
}
