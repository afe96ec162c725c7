import type { FlameGraph, Frame } from "d3-flame-graph";
import { select } from "d3-selection";

import { followAddress, recall, recallNumber, remember } from "./address";
import { data, type Flame, type LabelId, nameOf, placeOf, type StacksOverTime } from "./data";
import { allocationsIn, itemsOf, showFrame } from "./details";
import { button, element, fill, followWidth, type Matcher, searchBox, setSearch, stepOnEnter } from "./dom";
import { cellHeight, type FlameNode, newGraph, treeOf } from "./flame-tree";
import { count, countOf, moment, percent, quantity } from "./format";
import { type Item, listedItems } from "./items";
import { matchingLabels } from "./names";
import type { Fact } from "./panel";
import { flameOf } from "./profile";
import { colorOfName, onThemeChange, style } from "./theme";
import { hideTooltip, showTooltip } from "./tooltip";
import { view } from "./view";

/** In pixels. A hit that is narrower gets a mark of this width, since the frame may not be drawn at all. */
const markWidth = 4;

/** Those of a profile are of the stretch that the timeline shows. */
function currentFlames(): Flame[] {
    if (!data.profile) return data.flames;
    const { on_cpu, off_cpu } = data.profile;
    const shown = (title: string, stacks: StacksOverTime): Flame =>
        flameOf(title, [stacks], view.begin, view.end);
    return [shown("On the CPU", on_cpu), shown("Off the CPU", off_cpu), ...data.flames];
}

/** The leaked blocks whose stacks lead through the frame, from the tables whose titles are wanted. */
function leaksUnder(frame: Frame<FlameNode>, isWanted: (title: string) => boolean = () => true): Item[] {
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
            .filter((row) => row.leaked && isWanted(table.title) && leadsThrough(row.stack))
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
    private flames = currentFlames();
    private readonly choices = this.flames.map(({ title }, index) =>
        button(title, () => this.choose(this.flames[index])),
    );
    private flame = this.flames[0];
    private redrawTimer?: number;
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
            clearTimeout(this.redrawTimer);
            this.flames = currentFlames();
            this.choose(this.flames.find(({ title }) => title === recall("flame")) ?? this.flames[0]);
            setSearch(this.box, recall("flame-find") ?? "");
            const frame = this.frames.at(recallNumber("frame") ?? 0);
            if (frame?.parent) this.zoomTo(frame);
        });
        followWidth(this.holder, (width) => {
            this.graph?.width(width).update();
            this.markNarrowHits();
        });
        onThemeChange(() => this.graph?.update());
        view.onChange(() => {
            clearTimeout(this.redrawTimer);
            if (data.profile) this.redrawTimer = window.setTimeout(() => this.followView(), 100);
        });
    }

    private followView(): void {
        const index = this.flames.indexOf(this.flame);
        this.flames = currentFlames();
        if (this.flames[index] !== this.flame) this.draw(this.flames[index]);
    }

    private choose(flame: Flame): void {
        remember({ at: "flame", flame: flame === this.flames[0] ? undefined : flame.title });
        this.draw(flame);
    }

    private draw(flame: Flame): void {
        this.flame = flame;
        this.choices.forEach((choice, index) => (choice.ariaPressed = String(this.flames[index] === flame)));
        this.graph?.destroy();
        this.graph = newGraph(this.holder.clientWidth, (event, node) => this.tell(event, node))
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
        if (this.flame.title === "Lost")
            return leaksUnder(frame, (title) => /^(Leaks:|Indirectly) lost$/.test(title));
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
            const stretch = `From ${moment(view.begin)} to ${moment(view.end)}, as the timeline is zoomed · `;
            fill(
                this.foot,
                !data.flames.includes(this.flame) && stretch,
                "Callers are above what they call · click a frame to zoom to it",
            );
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
