import { followAddress, recall, recallNumber, remember } from "../address";
import { commandBlock, zoomCommand } from "../commands";
import { data, nameOf, placeOf, threadName } from "../data";
import { button, element, fill, followWidth } from "../dom";
import { countOf, duration, shortened } from "../format";
import { circumstancesOf, type Guide, isInStretch, type Item, listedItems, particularsOf } from "../items";
import { closePanel, isPanelOpen, openPanel } from "../panel";
import { onThemeChange } from "../theme";
import { hideTooltip, showTooltip } from "../tooltip";
import { gutter, view } from "../view";
import { prepare } from "./canvas";
import { contentOf } from "./details";
import { factsOf, sitesOf } from "./facts";
import { followGestures, timeAt } from "./gestures";
import { followKeys } from "./keys";
import { type Band, canFold, type Hit, hitOf, Layout, rowHeight, shownRows } from "./layout";
import { Overview } from "./overview";
import { Painter } from "./paint";
import { distanceToNeighbour, sliceNear } from "./row";
import { Search } from "./search";

const fieldsInTooltip = 6;

/** Names an item in the page's address. */
function keyOf({ thread, slice }: Item): string {
    return [data.threads.indexOf(thread), slice.label, slice.begin, slice.end].join(",");
}

export class Timeline implements Guide {
    private readonly layout = new Layout(data.timeline.threads);
    private readonly overview = new Overview(this.layout);
    private readonly canvas = element("canvas.threads");
    /** As tall as all threads. The canvas sticks to what is in sight of it. */
    private readonly content = element("div", this.canvas);
    private readonly scroller = element("div.scroller", this.content);
    private readonly search = new Search(this.layout, {
        changed: () => this.paintSoon(),
        visit: (item) => {
            this.goTo(item);
            if (isPanelOpen()) this.describe(item, document.activeElement !== this.search.box);
        },
    });
    private readonly foldAll = button("Fold all", () => this.fold(this.layout.bands, !this.isAllFolded()));
    private readonly advice = element("div.advice");
    private selected?: Hit;
    private dragged?: [number, number];
    private clickTimer?: number;
    private isPaintDue = false;
    private readonly forgetDescribed = (): void => remember({ details: undefined });

    /** The keys work in all of `section`, which has the charts too. */
    constructor(
        private readonly card: HTMLElement,
        section: HTMLElement,
    ) {
        const hint = "Drag to zoom · Ctrl + wheel · Shift + drag pans · W A S D 0 · click for details";
        const notes = data.timeline.omissions.map((text) => element("div", text));
        const foot = element("div.foot", this.advice, ...notes, element("div", hint));
        fill(card, this.toolbar(), this.overview.canvas, this.scroller, foot);
        this.canvas.role = "img";
        this.canvas.ariaLabel = `Timeline of ${countOf(this.layout.bands.length, "thread")}`;
        this.scroller.tabIndex = 0;
        this.scroller.addEventListener("scroll", () => {
            remember({ top: Math.round(this.scroller.scrollTop) || undefined });
            this.paint();
        });
        this.canvas.addEventListener("pointerleave", hideTooltip);
        followGestures(this.canvas, {
            hover: (event) => this.hover(event),
            drag: (times) => {
                this.dragged = times;
                hideTooltip();
                this.paintSoon();
            },
            click: (event) => this.click(event),
            doubleClick: (event) => {
                clearTimeout(this.clickTimer);
                const hit = this.hitAt(event);
                if (hit) this.zoomTo(hit);
            },
        });
        followKeys(section);
        view.onChange(() => {
            hideTooltip();
            this.advise();
            this.paintSoon();
        });
        onThemeChange(() => this.paint());
        this.advise();
        this.search.followAddress();
        followAddress(() => this.restore());
        followWidth(this.scroller, () => this.paint());
    }

    select(test: (item: Item) => boolean): Item[] {
        return this.layout.select(test);
    }

    tour(name: string, items: Item[], first = 0): void {
        if (!isInStretch(items[first])) {
            this.describe(items[first]);
            return;
        }
        const reachable = items.filter(isInStretch);
        this.search.show(name, reachable, reachable.indexOf(items[first]));
        this.card.scrollIntoView({ block: "nearest" });
    }

    private toolbar(): HTMLElement {
        const zoom = element(
            "div.group",
            button("−", () => view.zoom(0.5), "Zoom out"),
            button("+", () => view.zoom(2), "Zoom in"),
            button(view.whole < data.duration ? "Whole stretch" : "Whole trace", () => view.showAll()),
        );
        const { status, box } = this.search;
        const fold = this.layout.bands.some(canFold) && this.foldAll;
        return element("div.toolbar", element("h2", "Timeline"), status, box, fold, zoom);
    }

    private restore(): void {
        const folded = new Set(recall("folded")?.split(","));
        this.layout.bands.forEach(
            (band, index) => (band.isFolded = folded.has("all") || folded.has(String(index))),
        );
        this.fold([], false);
        this.scroller.scrollTop = recallNumber("top") ?? 0;
        const item = this.itemOfKey(recall("details"));
        this.selected = item && this.layout.locate(item);
        if (item) this.describe(item);
        else closePanel();
        this.paintSoon();
    }

    private itemOfKey(key?: string): Item | undefined {
        if (key === undefined) return undefined;
        const begin = Number(key.split(",")[2]);
        const isNamed = (item: Item): boolean => item.slice.begin === begin && keyOf(item) === key;
        const listed = data.tables.flatMap((table) => table.rows.flatMap((row) => listedItems(table, row)));
        return listed.find(isNamed) ?? this.layout.select(isNamed).at(0);
    }

    /** Marks the item and brings it into view. One that has no length is shown at a zoom that stays put. */
    private goTo(item: Item): void {
        this.selected = this.layout.locate(item);
        if (this.selected) this.scrollTo(this.selected);
        const { begin, end } = item.slice;
        if (end > begin) view.frame(begin, end);
        else view.centre(begin, item.origin ? this.spanAround(item) : Math.min(view.span, view.whole / 20));
    }

    /** So short that an instant stands apart from its neighbours. */
    private spanAround(item: Item): number {
        const slices = this.layout.locate(item)?.row.slices ?? [];
        return Math.min(view.whole / 20, 40 * distanceToNeighbour(slices, item.slice.begin));
    }

    private zoomTo(item: Item): void {
        const { begin, end } = item.slice;
        if (end > begin) view.frame(begin, end);
        else view.centre(begin, this.spanAround(item));
        this.card.scrollIntoView({ block: "nearest" });
    }

    /** The hold that covers most of a wait. */
    private holdBehind({ kind, slice: wait }: Item): Item | undefined {
        const { other_thread, other_site } = circumstancesOf(wait);
        if (kind !== "waits" || other_thread === undefined) return undefined;
        const overlap = ({ slice }: Item): number =>
            Math.min(slice.end, wait.end) - Math.max(slice.begin, wait.begin);
        const isCandidate = (item: Item): boolean =>
            item.kind === "holds" &&
            item.thread === data.threads[other_thread] &&
            overlap(item) > 0 &&
            circumstancesOf(item.slice).site === other_site;
        return this.layout
            .select(isCandidate)
            .sort((left, right) => overlap(right) - overlap(left))
            .at(0);
    }

    private describe(item: Item, takesFocus = true): void {
        const hit = this.layout.locate(item);
        const hold = this.holdBehind(item);
        const actions = [
            isInStretch(item) && button("Zoom to it", () => this.zoomTo(item)),
            hold &&
                button("Go to the hold", () => {
                    this.goTo(hold);
                    this.describe(hold);
                }),
        ];
        // A table and the timeline each keep particulars only as far as they have room.
        const slice = { ...item.slice, particulars: item.slice.particulars ?? hit?.slice.particulars };
        const content = contentOf({ ...item, slice }, hit !== undefined, actions);
        const wasOpen = isPanelOpen();
        openPanel({ ...content, onClose: this.forgetDescribed }, takesFocus);
        // Making room for the panel may have moved the timeline out of sight.
        if (!wasOpen) this.card.scrollIntoView({ block: "nearest" });
        remember({ at: "timeline", details: keyOf(item) });
    }

    private isAllFolded(): boolean {
        return this.layout.bands.every((band) => band.isFolded || !canFold(band));
    }

    private fold(bands: Band[], isFolded: boolean): void {
        for (const band of bands) band.isFolded = isFolded && canFold(band);
        const folded = this.layout.bands.flatMap((band, index) => (band.isFolded ? [index] : []));
        remember({ folded: folded.length > 1 && this.isAllFolded() ? "all" : folded.join(",") });
        this.foldAll.textContent = this.isAllFolded() ? "Unfold all" : "Fold all";
        this.layout.arrange();
        this.content.style.height = `${this.layout.height}px`;
        this.paint();
    }

    private scrollTo({ band, row }: Hit): void {
        this.fold([band], false);
        const { scrollTop, clientHeight } = this.scroller;
        if (row.top < scrollTop || row.top + 4 * rowHeight > scrollTop + clientHeight)
            this.scroller.scrollTop = Math.max(band.top, row.top - clientHeight / 2);
    }

    private bandAt(event: MouseEvent): Band | undefined {
        const y = event.offsetY + this.scroller.scrollTop;
        return this.layout.between(y, y).at(0);
    }

    private hitAt(event: MouseEvent): Hit | undefined {
        const y = event.offsetY + this.scroller.scrollTop;
        const band = this.bandAt(event);
        const row = band && shownRows(band).find(({ top }) => y >= top && y < top + rowHeight);
        if (!band || !row || event.offsetX < gutter) return undefined;
        const reach = (3 * view.span) / this.canvas.clientWidth;
        const slice = sliceNear(row.slices, timeAt(this.canvas, event.offsetX), reach);
        return slice && hitOf(band, row, slice);
    }

    private hover(event: PointerEvent): void {
        const hit = this.hitAt(event);
        const band = event.offsetX < gutter ? this.bandAt(event) : undefined;
        const time = timeAt(this.canvas, event.offsetX);
        const loss = data.timeline.losses.find(([begin, end]) => begin <= time && time <= end);
        const lost = loss && `${loss[2] > 0 ? countOf(loss[2], "event") : "Events"} went missing around here`;
        this.canvas.style.cursor = hit || (band && canFold(band)) ? "pointer" : "";
        if (hit) {
            const { label } = hit.slice;
            const { fields } = particularsOf(hit.slice);
            const lines = [
                ...[...factsOf(hit), ...sitesOf(hit)].map(([name, value]) => `${name}: ${value}`),
                ...fields.slice(0, fieldsInTooltip).map(([name, value]) => shortened(`${name} = ${value}`)),
                fields.length > fieldsInTooltip && "Click for all its fields",
            ];
            showTooltip(event, nameOf(label), placeOf(label)?.brief, ...lines, lost);
        } else if (band) {
            showTooltip(event, threadName(band.thread), nameOf(band.thread.process));
        } else if (lost) {
            showTooltip(event, lost);
        } else {
            hideTooltip();
        }
    }

    private click(event: MouseEvent): void {
        const band = this.bandAt(event);
        if (band && event.offsetX < gutter) {
            this.fold([band], !band.isFolded);
            return;
        }
        const hit = (this.selected = this.hitAt(event));
        this.paintSoon();
        clearTimeout(this.clickTimer);
        if (!hit) return;
        // Opening the panel narrows the plot, which would move the slice from under a double click.
        if (isPanelOpen()) this.describe(hit);
        else this.clickTimer = window.setTimeout(() => this.describe(hit), 250);
    }

    private advise(): void {
        const { resolution } = data.timeline;
        if (resolution === 0) return;
        const isCoarse = view.span < 400 * resolution && view.span < view.whole;
        const merged = `Neighbours shorter than ${duration(resolution)} are merged; longer ones are exact.`;
        fill(
            this.advice,
            merged,
            isCoarse && " For a closer look at this stretch:",
            isCoarse && commandBlock(zoomCommand(view.begin, view.end)),
        );
    }

    private paintSoon(): void {
        if (this.isPaintDue) return;
        this.isPaintDue = true;
        requestAnimationFrame(() => this.paint());
    }

    private paint(): void {
        this.isPaintDue = false;
        const { clientWidth: width, clientHeight: height, scrollTop: top } = this.scroller;
        const { selected, dragged } = this;
        const bottom = top + height;
        const scene = {
            bands: this.layout.between(top, bottom),
            width,
            top,
            bottom,
            matches: this.search.matches,
            selected,
            dragged,
        };
        new Painter(prepare(this.canvas, width, height), scene).paint();
        this.overview.paint(width);
        this.card.dataset.shown = `${Math.round(view.begin)} ${Math.round(view.end)}`;
    }
}
