// What the panel says of why a range, a call or a state took as long as it did.

import { select } from "d3-selection";

import { type CauseRow, data, nameOf } from "../data";
import { type Child, element } from "../dom";
import { newGraph, treeOf } from "../flame-tree";
import { duration } from "../format";
import type { Item } from "../items";
import type { Content } from "../panel";
import { causeKinds, causesOf, flameOf } from "../profile";
import { colorOfName, style } from "../theme";
import { showTooltip } from "../tooltip";

function causeLine([depth, kind, label, time]: CauseRow): HTMLElement {
    const mark = element("i");
    mark.style.background = `var(--state-${causeKinds[kind]})`;
    const text = (depth > 0 ? "meanwhile " : "") + nameOf(label);
    return element(
        depth > 0 ? "div.meanwhile" : "div",
        mark,
        element("b", duration(time)),
        element("span", text),
    );
}

export function explanationOf(item: Item): Pick<Content, "parts" | "mount"> {
    const { kind, slice, thread } = item;
    const { profile } = data;
    if (!profile || slice.count > 1 || !["tasks", "ranges", "calls", "states"].includes(kind))
        return { parts: [] };
    const causes = kind === "states" ? undefined : causesOf(item);
    const parts: Child[] = causes
        ? [element("h4", "Causes"), element("div.causes", ...causes.map(causeLine))]
        : [];
    const flame = flameOf("", [profile.on_cpu, profile.off_cpu], slice.begin, slice.end, thread);
    if (flame.total === 0) return { parts };

    const resolution = Math.max(profile.on_cpu.resolution, profile.off_cpu.resolution);
    const isCoarse = 4 * resolution > slice.end - slice.begin;
    const holder = element("div.own-flame");
    parts.push(
        element("h4", "Its thread's stacks, on and off the CPU"),
        isCoarse && element("p.status", `The page has stacks only to within ${duration(resolution)}.`),
        holder,
    );
    const mount = (): (() => void) => {
        const graph = newGraph(holder.clientWidth, (event, { name, label, value }) =>
            showTooltip(event, label === undefined ? name : nameOf(label), duration(value)),
        ).setColorMapper(({ data: { label } }) =>
            label === undefined ? style("unmatched") : colorOfName(nameOf(label)),
        );
        select(holder).datum(treeOf(flame)).call(graph);
        return () => graph.destroy();
    };
    return { parts, mount };
}
