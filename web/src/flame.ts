import flamegraph, { type FlameGraph, type Frame } from "d3-flame-graph";
import { select } from "d3-selection";

import { followAddress, recall, recallNumber, remember } from "./address";
import { data, type Flame, type LabelId, nameOf, placeOf } from "./data";
import { allocationsIn, itemsOf, showFrame } from "./details";
import { button, element, fill, followWidth, type Matcher, searchBox, setSearch, stepOnEnter } from "./dom";
import { briefName, count, countOf, percent, quantity } from "./format";
import { type Item, listedItems } from "./items";
import { matchingLabels } from "./names";
import type { Fact } from "./panel";
import { colorOfName, onThemeChange, style } from "./theme";
import { hideTooltip, showTooltip } from "./tooltip";

const cellHeight = 20;
/** In pixels. A hit that is narrower gets a mark of this width, since the frame may not be drawn at all. */
const markWidth = 4;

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

/** The leaked blocks whose stacks lead through the frame. */
function leaksUnder(frame: Frame<FlameNode>): Item[] {
    const path: string[] = [];
    for (let each: Frame<FlameNode> | null = frame; each?.data.label !== undefined; each = each.parent)
        path.push(nameOf(each.data.label));
    const leadsThrough = (stack: LabelId[] = []): boolean =>
        stack.some((_, start) =>
            path.every((name, index) =>
                start + index >= stack.length ? index > 0 : nameOf(stack[start + index]) === name,
            ),
        );
    return data.tables.flatMap((table) =>
        table.rows
            .filter((row) => row.leaked && leadsThrough(row.stack))
            .flatMap((row) => listedItems(table, row)),
    );
}

export class FlameCard {
    private readonly holder = element("div");
    private readonly marks = element("div.marks");
    private readonly area = element("div.flame", this.holder, this.marks);
    private readonly found = element("span.status");
    private readonly box = searchBox("Find in the flame graph", (matcher) => this.search(matcher));
    private readonly foot = element("div.foot");
    private readonly choices = data.flames.map((flame) => button(flame.title, () => this.choose(flame)));
    private flame = data.flames[0];
    private graph?: FlameGraph<FlameNode>;
    /** The root is the first. */
    private frames: Frame<FlameNode>[] = [];
    /** By label, during a search. */
    private matches?: boolean[];
    /** The frames that match, the largest first, and which of them was visited last. */
    private hits: Frame<FlameNode>[] = [];
    private visited?: number;

    constructor(card: HTMLElement) {
        const choices = element("div.group", ...this.choices);
        const toolbar = element("div.toolbar", element("h2", "Flame graph"), this.found, this.box, choices);
        fill(card, toolbar, element("div.scroller", this.area), this.foot);
        stepOnEnter(this.box, (step) => this.visit(step));
        followAddress(() => {
            this.choose(data.flames.find(({ title }) => title === recall("flame")) ?? data.flames[0]);
            setSearch(this.box, recall("flame-find") ?? "");
            const frame = this.frames.at(recallNumber("frame") ?? 0);
            if (frame?.parent) this.zoomTo(frame);
        });
        followWidth(this.holder, (width) => {
            this.graph?.width(width).update();
            this.markNarrowHits();
        });
        onThemeChange(() => this.graph?.update());
    }

    private choose(flame: Flame): void {
        this.flame = flame;
        const isDefault = flame === data.flames[0];
        remember({ at: "flame", flame: isDefault ? undefined : flame.title });
        this.choices.forEach((choice, index) => (choice.ariaPressed = String(data.flames[index] === flame)));
        // The library's own tooltip can take markup, and its search takes only regular expressions.
        const tooltip = Object.assign(() => undefined, {
            show: (event: MouseEvent, frame: Frame<FlameNode>) => this.tell(event, frame.data),
            hide: hideTooltip,
        });
        this.graph?.destroy();
        this.graph = flamegraph<FlameNode>()
            .width(this.holder.clientWidth)
            .cellHeight(cellHeight)
            .minFrameSize(1)
            .inverted(true)
            .resetHeightOnZoom(true)
            .transitionDuration(0)
            .tooltip(tooltip)
            .setColorMapper((frame) => this.colorOf(frame.data))
            .onClick((frame) => this.zoomed(frame));
        select(this.holder).datum(treeOf(flame)).call(this.graph);
        this.frames = this.graph.findById(0)?.descendants() ?? [];
        this.findHits();
        this.zoomed(this.frames[0]);
    }

    private tell(event: MouseEvent, node: FlameNode): void {
        const lines = this.factsOf(node).map(([name, value]) => `${name}: ${value}`);
        if (node.label === undefined) showTooltip(event, node.name, ...lines);
        else showTooltip(event, nameOf(node.label), placeOf(node.label)?.brief, ...lines);
    }

    private colorOf({ label }: FlameNode): string {
        if (label === undefined) return style("unmatched");
        if (this.matches) return style(this.matches[label] ? "match" : "unmatched");
        return colorOfName(nameOf(label));
    }

    private factsOf({ value, children }: FlameNode): Fact[] {
        const { unit, total } = this.flame;
        const share = (part: number): string => `${quantity(part, unit)} (${percent(part, total)})`;
        const own = children.reduce((rest, child) => rest - child.value, value);
        return [
            ["Total", share(value)],
            ["Self", share(own)],
        ];
    }

    private itemsUnder(frame: Frame<FlameNode>, label: LabelId): Item[] {
        if (this.flame.unit === "ns") return itemsOf("functions", label);
        return this.flame.title === "Never freed" ? leaksUnder(frame) : allocationsIn(nameOf(label));
    }

    private zoomTo(frame: Frame<FlameNode>): void {
        // The library cannot zoom to a frame that the present zoom hides.
        this.graph?.resetZoom();
        this.graph?.zoomTo(frame);
    }

    private zoomed(frame: Frame<FlameNode>): void {
        const { label } = frame.data;
        this.markNarrowHits();
        if (label === undefined) {
            remember({ frame: undefined });
            fill(this.foot, "Callers are above what they call · click a frame to zoom to it");
            return;
        }
        remember({ at: "flame", frame: this.frames.indexOf(frame) });
        const facts = this.factsOf(frame.data);
        const actions = element(
            "div.links",
            button(placeOf(label)?.brief ?? "Details", () =>
                showFrame(label, facts, this.itemsUnder(frame, label)),
            ),
            button("Zoom out", () => this.graph?.resetZoom()),
            element("span.name", `${facts[0][1]} in ${nameOf(label)}`),
        );
        fill(this.foot, actions);
    }

    private search(matcher?: Matcher): void {
        remember({ at: "flame", "flame-find": this.box.value });
        this.matches = matcher && matchingLabels(matcher);
        this.graph?.update();
        this.findHits();
        this.markNarrowHits();
    }

    private findHits(): void {
        this.hits = this.frames.filter(({ data: { label } }) => label !== undefined && this.matches?.[label]);
        this.hits.sort((left, right) => right.data.value - left.data.value);
        this.visited = undefined;
        this.report();
    }

    private visit(step: number): void {
        if (this.hits.length === 0) return;
        this.visited = ((this.visited ?? (step > 0 ? -1 : 0)) + step + this.hits.length) % this.hits.length;
        const frame = this.hits[this.visited];
        this.zoomTo(frame);
        this.holder.closest(".scroller")?.scrollTo({ top: (frame.depth - 5) * cellHeight });
        this.report();
    }

    private markNarrowHits(): void {
        const width = this.holder.clientWidth;
        // Hits that would share a mark leave it to the largest.
        const marks = new Map<string, HTMLElement>();
        let deepest = -1;
        for (const frame of this.hits) {
            const left = Math.min(frame.x0 * width, width - markWidth);
            const place = `${frame.depth} ${Math.floor(left / markWidth)}`;
            if (frame.x1 === frame.x0 || (frame.x1 - frame.x0) * width >= markWidth || marks.has(place))
                continue;
            const mark = element("button");
            mark.ariaLabel = frame.data.name;
            mark.tabIndex = -1;
            Object.assign(mark.style, {
                left: `${left}px`,
                top: `${frame.depth * cellHeight}px`,
                width: `${markWidth}px`,
            });
            mark.addEventListener("click", () => this.zoomTo(frame));
            mark.addEventListener("pointermove", (event) => this.tell(event, frame.data));
            mark.addEventListener("pointerleave", hideTooltip);
            marks.set(place, mark);
            deepest = Math.max(deepest, frame.depth);
        }
        fill(this.marks, ...marks.values());
        this.area.style.minHeight = `${(deepest + 1) * cellHeight}px`;
    }

    /** A hit within a hit adds nothing to the sum. */
    private report(): void {
        const { hits, visited } = this;
        const { unit, total, is_partial } = this.flame;
        const all = new Set(hits);
        const isWithinHit = ({ parent }: Frame<FlameNode>): boolean =>
            parent !== null && (all.has(parent) || isWithinHit(parent));
        const sum = hits.reduce((before, hit) => before + (isWithinHit(hit) ? 0 : hit.data.value), 0);
        const parts = [
            `${is_partial ? "at least " : ""}${countOf(hits.length, "frame")}`,
            quantity(sum, unit),
            percent(sum, total),
            visited === undefined ? "Enter zooms to each" : `at ${count(visited + 1)}`,
        ];
        const none = is_partial ? "no hits among the frames that the page holds" : "no hits";
        this.found.textContent = this.matches ? (hits.length > 0 ? parts.join(" · ") : none) : "";
    }
}
