import { followAddress, recall, remember } from "../address";
import { data } from "../data";
import { element, searchBox, setSearch, stepOnEnter } from "../dom";
import { count, countOf } from "../format";
import type { Item } from "../items";
import { matchingLabels } from "../names";
import type { Layout } from "./layout";
import type { Slice } from "./row";

export interface SearchHandlers {
    changed(): void;
    visit(item: Item): void;
}

/** The timeline's search box, its hits, and which of them was visited last. */
export class Search {
    readonly status = element("span.status");
    readonly box = searchBox("Find in the timeline", (matcher) => {
        const labels = matcher && matchingLabels(matcher);
        // A search for a range also finds the parts into which a table divides it.
        for (const { divides, rows } of data.tables)
            if (divides !== undefined && labels?.[divides])
                for (const { cells } of rows) labels[cells[0]] = true;
        this.setHits(labels && this.layout.select(({ slice }) => labels[slice.label]));
        remember({ find: this.box.value });
    });
    /** The slices to highlight; none without a search. */
    matches?: Set<Slice>;
    private hits: Item[] = [];
    private visited?: number;

    constructor(
        private readonly layout: Layout,
        private readonly handlers: SearchHandlers,
    ) {
        stepOnEnter(this.box, (step) => {
            if (this.hits.length === 0) return;
            const next = (this.visited ?? (step > 0 ? -1 : 0)) + step;
            this.visit((next + this.hits.length) % this.hits.length);
        });
    }

    followAddress(): void {
        followAddress(() => setSearch(this.box, recall("find") ?? ""));
    }

    /** Takes hits that were found in another way. */
    show(name: string, items: Item[], first: number): void {
        this.box.value = name;
        remember({ find: undefined });
        this.setHits(items);
        this.visit(first);
    }

    private setHits(hits?: Item[]): void {
        this.hits = hits ?? [];
        this.matches =
            hits &&
            new Set(hits.map((item) => (item.origin ? (this.layout.locate(item) ?? item) : item).slice));
        this.visited = undefined;
        this.report();
        this.handlers.changed();
    }

    private visit(index: number): void {
        this.visited = index;
        this.report();
        this.handlers.visit(this.hits[index]);
    }

    private report(): void {
        const { hits, visited } = this;
        const total = hits.reduce((sum, { slice }) => sum + (slice.isMixed ? 1 : slice.count), 0);
        const qualifier = data.timeline.resolution > 0 && !hits.at(0)?.origin ? "at least " : "";
        const progress =
            visited === undefined
                ? "Enter goes to each"
                : `at ${count(visited + 1)} of ${count(hits.length)}`;
        const outcome = total > 0 ? `${qualifier}${countOf(total, "hit")} · ${progress}` : "no hits";
        this.status.textContent = this.matches ? outcome : "";
    }
}
