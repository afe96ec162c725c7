import flamegraph, { type FlameGraph, type Frame } from "d3-flame-graph";
import { select } from "d3-selection";

import { data, type Flame, type LabelId, nameOf, placeOf } from "./data";
import { showDetails } from "./details";
import { button, element, fill, followWidth, type Matcher, searchBox } from "./dom";
import { briefName, countOf, percent, quantity } from "./format";
import { colorOfName, onThemeChange, style } from "./theme";
import { hideTooltip, showTooltip } from "./tooltip";

interface FlameNode {
    /** As it is drawn. */
    name: string;
    /** The root has none. */
    label?: LabelId;
    value: number;
    children: FlameNode[];
}

function treeOf({ nodes, total }: Flame): FlameNode {
    const path: FlameNode[] = [{ name: "all", value: total, children: [] }];
    for (let at = 0; at < nodes.length; at += 3) {
        const [depth, label, value] = nodes.slice(at, at + 3);
        path[depth + 1] = { name: briefName(nameOf(label)), label, value, children: [] };
        path[depth].children.push(path[depth + 1]);
    }
    return path[0];
}

export class FlameCard {
    private readonly holder = element("div.flame");
    private readonly found = element("span.status");
    private readonly foot = element("div.foot");
    private readonly choices = data.flames.map((flame) => button(flame.title, () => this.choose(flame)));
    private flame = data.flames[0];
    private root = treeOf(this.flame);
    private graph?: FlameGraph<FlameNode>;
    /** By label, during a search. */
    private matches?: boolean[];

    constructor(card: HTMLElement) {
        const toolbar = element(
            "div.toolbar",
            element("h2", "Flame graph"),
            this.found,
            searchBox("Find in the flame graph", (matcher) => this.search(matcher)),
            element("div.group", ...this.choices),
        );
        fill(card, toolbar, element("div.scroller", this.holder), this.foot);
        this.choose(this.flame);
        followWidth(this.holder, (width) => this.graph?.width(width).update());
        onThemeChange(() => this.graph?.update());
    }

    private choose(flame: Flame): void {
        this.flame = flame;
        this.root = treeOf(flame);
        this.choices.forEach((choice, index) => (choice.ariaPressed = String(data.flames[index] === flame)));
        // The library's own tooltip can take markup, and its search takes only regular expressions.
        const tooltip = Object.assign(() => undefined, {
            show: (event: MouseEvent, { data: node }: Frame<FlameNode>) => {
                const lines = this.factsOf(node).map(([name, value]) => `${name}: ${value}`);
                if (node.label === undefined) showTooltip(event, node.name, ...lines);
                else showTooltip(event, nameOf(node.label), placeOf(node.label)?.brief, ...lines);
            },
            hide: hideTooltip,
        });
        this.graph?.destroy();
        this.graph = flamegraph<FlameNode>()
            .width(this.holder.clientWidth)
            .cellHeight(20)
            .minFrameSize(1)
            .inverted(true)
            .resetHeightOnZoom(true)
            .transitionDuration(0)
            .tooltip(tooltip)
            .setColorMapper((frame) => this.colorOf(frame.data))
            .onClick((frame) => this.describe(frame.data));
        select(this.holder).datum(this.root).call(this.graph);
        this.describe(this.root);
        this.count();
    }

    private colorOf({ label }: FlameNode): string {
        if (label === undefined) return style("unmatched");
        if (this.matches) return style(this.matches[label] ? "match" : "unmatched");
        return colorOfName(nameOf(label));
    }

    private factsOf({ value, children }: FlameNode): [string, string][] {
        const { unit, total } = this.flame;
        const share = (part: number): string => `${quantity(part, unit)} (${percent(part, total)})`;
        const own = children.reduce((rest, child) => rest - child.value, value);
        return [
            ["Total", share(value)],
            ["Self", share(own)],
        ];
    }

    private describe(node: FlameNode): void {
        const { label } = node;
        if (label === undefined) {
            fill(this.foot, "Callers are above what they call · click a frame to zoom to it");
            return;
        }
        const facts = this.factsOf(node);
        const actions = element(
            "div.links",
            button(placeOf(label)?.brief ?? "Details", () => showDetails({ label, facts })),
            button("Zoom out", () => this.graph?.resetZoom()),
            element("span.name", `${facts[0][1]} in ${nameOf(label)}`),
        );
        fill(this.foot, actions);
    }

    private search(matcher?: Matcher): void {
        this.matches = matcher && data.labels.map(([text]) => matcher(text));
        this.graph?.update();
        this.count();
    }

    /** A match within a match adds nothing to the sum. */
    private count(): void {
        const { matches } = this;
        let frames = 0;
        let sum = 0;
        const visit = (node: FlameNode, isCounted: boolean): void => {
            const isMatch = node.label !== undefined && matches?.[node.label] === true;
            if (isMatch) frames++;
            if (isMatch && !isCounted) sum += node.value;
            for (const child of node.children) visit(child, isCounted || isMatch);
        };
        visit(this.root, false);
        const { unit, total } = this.flame;
        const outcome = `${countOf(frames, "frame")} · ${quantity(sum, unit)} · ${percent(sum, total)}`;
        this.found.textContent = matches ? (frames > 0 ? outcome : "no hits") : "";
    }
}
