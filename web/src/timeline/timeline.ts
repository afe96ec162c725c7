import { data, type LabelId, nameOf, placeOf } from "../data";
import { commandBlock, type Details, type Guide, showDetails } from "../details";
import { button, element, fill, followWidth, type Matcher, searchBox } from "../dom";
import { countOf, duration } from "../format";
import { onThemeChange } from "../theme";
import { hideTooltip, showTooltip } from "../tooltip";
import { gutter, view } from "../view";
import { prepare } from "./canvas";
import { between, factsOf } from "./facts";
import { followGestures, followKeys, timeAt } from "./gestures";
import { type Band, canFold, type Hit, Layout, rowHeight, shownRows } from "./layout";
import { Overview } from "./overview";
import { Painter } from "./paint";
import { sliceNear } from "./row";

export class Timeline implements Guide {
    private readonly layout = new Layout(data.timeline.threads);
    private readonly overview = new Overview(this.layout);
    private readonly canvas = element("canvas.threads");
    /** As tall as all threads. The canvas sticks to what is in sight of it. */
    private readonly content = element("div", this.canvas);
    private readonly scroller = element("div.scroller", this.content);
    private readonly box = searchBox("Find in the timeline", (matches) => this.search(matches));
    private readonly found = element("span.status");
    private readonly advice = element("div.advice");
    private matches?: boolean[];
    /** What a search has found, the longest first, and how many of them have been visited. */
    private hits: Hit[] = [];
    private visited = 0;
    private selected?: Hit;
    private dragged?: [number, number];
    private isPaintDue = false;

    constructor(private readonly card: HTMLElement) {
        const hint = "Drag to zoom · Ctrl + wheel · Shift + drag pans · W A S D · click for details";
        const notes = data.timeline.omissions.map((text) => element("div", text));
        const foot = element("div.foot", this.advice, ...notes, element("div", hint));
        fill(card, this.toolbar(), this.overview.canvas, this.scroller, foot);
        this.canvas.role = "img";
        this.canvas.ariaLabel = `Timeline of ${countOf(this.layout.bands.length, "thread")}`;
        this.scroller.tabIndex = 0;
        this.scroller.addEventListener("scroll", () => this.paint());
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
                const slice = this.hitAt(event)?.slice;
                if (slice) view.frame(slice.begin, slice.end);
            },
        });
        followKeys(card);
        view.onChange(() => {
            hideTooltip();
            this.advise();
            this.paintSoon();
        });
        onThemeChange(() => this.paint());
        this.advise();
        this.content.style.height = `${this.layout.height}px`;
        followWidth(this.scroller, () => this.paint());
    }

    has(label: LabelId): boolean {
        return this.layout.bands.some(({ rows }) =>
            rows.some(({ slices }) => slices.some((slice) => slice.label === label)),
        );
    }

    findLongest(label: LabelId): void {
        this.box.value = nameOf(label);
        this.search((name) => name === nameOf(label));
        this.visitNext();
        this.card.scrollIntoView({ block: "nearest" });
    }

    /** Zooms to a range or call that a table names, and marks it if it has not been merged. */
    reveal(begin: number, length: number): void {
        this.selected = undefined;
        let error = Infinity;
        for (const band of this.layout.bands) {
            for (const row of band.rows) {
                const slice = sliceNear(row.slices, begin + length / 2, 0);
                const distance =
                    slice && Math.abs(slice.begin - begin) + Math.abs(slice.end - begin - length);
                if (slice && distance !== undefined && distance < error)
                    [error, this.selected] = [distance, { band, row, slice }];
            }
        }
        if (this.selected) this.scrollTo(this.selected);
        if (error > 0) this.selected = undefined;
        view.frame(begin, begin + length);
        this.card.scrollIntoView({ block: "nearest" });
    }

    private toolbar(): HTMLElement {
        this.box.addEventListener("keydown", (event) => {
            if (event.key === "Enter") this.visitNext();
        });
        const fold = button("Fold all", () => {
            const folds = fold.textContent === "Fold all";
            fold.textContent = folds ? "Unfold all" : "Fold all";
            this.fold(this.layout.bands, folds);
        });
        const zoom = element(
            "div.group",
            button("−", () => view.zoom(0.5), "Zoom out"),
            button("+", () => view.zoom(2), "Zoom in"),
            button("Whole trace", () => view.showAll()),
        );
        const folds = this.layout.bands.some(canFold);
        return element("div.toolbar", element("h2", "Timeline"), this.found, this.box, folds && fold, zoom);
    }

    private search(matcher?: Matcher): void {
        const matches = matcher && data.labels.map(([text]) => matcher(text));
        let total = 0;
        this.hits = [];
        this.layout.forEachSlice((slice, row, band) => {
            if (!matches?.[slice.label]) return;
            this.hits.push({ band, row, slice });
            total += slice.isMixed ? 1 : slice.count;
        });
        const length = ({ slice }: Hit): number => (slice.end - slice.begin) / slice.count;
        this.hits.sort((left, right) => length(right) - length(left));
        const qualifier = data.timeline.resolution > 0 ? "at least " : "";
        const outcome =
            total > 0 ? `${qualifier}${countOf(total, "hit")} · Enter goes to the longest` : "no hits";
        this.found.textContent = matches ? outcome : "";
        this.matches = matches;
        this.visited = 0;
        this.paintSoon();
    }

    private visitNext(): void {
        if (this.hits.length === 0) return;
        this.selected = this.hits[this.visited++ % this.hits.length];
        this.scrollTo(this.selected);
        view.frame(this.selected.slice.begin, this.selected.slice.end);
    }

    private fold(bands: Band[], isFolded: boolean): void {
        for (const band of bands) band.isFolded = isFolded;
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
        return slice && { band, row, slice };
    }

    private hover(event: PointerEvent): void {
        const hit = this.hitAt(event);
        const band = event.offsetX < gutter ? this.bandAt(event) : undefined;
        const time = timeAt(this.canvas, event.offsetX);
        const loss = data.timeline.losses.find(([begin, end]) => begin <= time && time <= end);
        const lost = loss && `${loss[2] > 0 ? countOf(loss[2], "event") : "Events"} went missing around here`;
        this.canvas.style.cursor = hit || (band && canFold(band)) ? "pointer" : "";
        if (hit) {
            const lines = factsOf(hit).map(([name, value]) => `${name}: ${value}`);
            showTooltip(event, nameOf(hit.slice.label), placeOf(hit.slice.label)?.brief, ...lines, lost);
        } else if (band) {
            showTooltip(event, `${nameOf(band.thread.name)} ${band.thread.id}`, nameOf(band.thread.process));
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
        this.selected = this.hitAt(event);
        this.paintSoon();
        if (!this.selected) return;
        const { begin, end, label } = this.selected.slice;
        const details: Details = {
            label,
            facts: factsOf(this.selected),
            actions: [button("Zoom to it", () => view.frame(begin, end))],
            command: `furrow view ${data.operands} ${between(begin, end)}`,
        };
        // The panel would take the second half of a double click.
        showDetails(details, 250);
    }

    private advise(): void {
        const { resolution } = data.timeline;
        if (resolution === 0) return;
        const zoom = [view.begin, view.end].map((time) => (time / 1e9).toFixed(9)).join(",");
        const command = `furrow report ${data.operands} --html detail.html --zoom ${zoom}`;
        const isCoarse =
            view.span < 400 * resolution && view.span < data.timeline.stretch[1] - data.timeline.stretch[0];
        const merged = `Neighbours shorter than ${duration(resolution)} are merged; longer ones are exact.`;
        fill(
            this.advice,
            merged,
            isCoarse && " For a closer look at this stretch:",
            isCoarse && commandBlock(command),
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
        const { matches, selected, dragged } = this;
        const bottom = top + height;
        const scene = {
            bands: this.layout.between(top, bottom),
            width,
            top,
            bottom,
            matches,
            selected,
            dragged,
        };
        new Painter(prepare(this.canvas, width, height), scene).paint();
        this.overview.paint(width);
        this.card.dataset.shown = `${Math.round(view.begin)} ${Math.round(view.end)}`;
    }
}
