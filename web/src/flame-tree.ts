import flamegraph, { type FlameGraph, type Frame } from "d3-flame-graph";

import { type Flame, type LabelId, nameOf } from "./data";
import { briefName } from "./format";
import { hideTooltip } from "./tooltip";

export const cellHeight = 20;

export interface FlameNode {
    /** As it is drawn. */
    name: string;
    /** The root has none. */
    label?: LabelId;
    value: number;
    children: FlameNode[];
}

export function treeOf({ nodes, total }: Flame): FlameNode {
    const path: FlameNode[] = [{ name: "all", value: total, children: [] }];
    for (let at = 0; at < nodes.length; at += 3) {
        const [depth, label, value] = nodes.slice(at, at + 3);
        path[depth + 1] = { name: briefName(nameOf(label)), label, value, children: [] };
        path[depth].children.push(path[depth + 1]);
    }
    return path[0];
}

/** `tell` shows the tooltip of a node. */
export function newGraph(
    width: number,
    tell: (event: MouseEvent, node: FlameNode) => void,
): FlameGraph<FlameNode> {
    // The library's own tooltip can take markup, and its search takes only regular expressions.
    const tooltip = Object.assign(() => undefined, {
        show: (event: MouseEvent, frame: Frame<FlameNode>) => tell(event, frame.data),
        hide: hideTooltip,
    });
    return flamegraph<FlameNode>()
        .width(width)
        .cellHeight(cellHeight)
        .minFrameSize(1)
        .inverted(true)
        .resetHeightOnZoom(true)
        .transitionDuration(0)
        .tooltip(tooltip);
}
