import { nameOf, placeOf, type Row, type Table } from "./data";
import { showRow, textOf } from "./details";
import { button, element, fill, type Matcher, searchBox } from "./dom";
import { briefName, count, duration, percent } from "./format";
import { HistogramPlot } from "./histogram";
import { isMatch } from "./names";

const shownAtFirst = 12;
const histogramCount = 3;
const alphabetically = new Intl.Collator("en", { numeric: true });

/** Without the columns that have nothing in any row. */
function trimmed(table: Table): Table {
    const isKept = table.columns.map(
        ({ unit }, column) =>
            unit !== "label" || column === 0 || table.rows.some((row) => nameOf(row.cells[column]) !== ""),
    );
    const kept = (_: unknown, column: number): boolean => isKept[column];
    const columns = table.columns.filter(kept);
    const rows = table.rows.map((row) => ({ ...row, cells: row.cells.filter(kept) }));
    return { ...table, columns, rows, order: columns.indexOf(table.columns[table.order]) };
}

/** A table that can be sorted and filtered, under the histograms of its first rows. */
export class TableCard {
    private readonly table: Table;
    private readonly histograms = element("div.histograms");
    private readonly headings: HTMLTableCellElement[];
    private readonly body = element("tbody");
    private readonly foot = element("div.foot.links");
    private readonly hasPlaces: boolean;
    private plots: HistogramPlot[] = [];
    private order: number;
    private isAscending = false;
    private matches?: Matcher;
    private limit = shownAtFirst;

    constructor(card: HTMLElement, whole: Table) {
        const table = (this.table = trimmed(whole));
        this.order = table.order;
        this.hasPlaces = table.rows.some((row) => placeOf(row.cells[0]));
        this.headings = table.columns.map(({ title, unit }, column) => {
            const heading = element(unit === "label" ? "th" : "th.number", element("button", title));
            heading.addEventListener("click", () => {
                this.isAscending = column === this.order ? !this.isAscending : unit === "label";
                this.order = column;
                this.render();
            });
            return heading;
        });
        const filter = searchBox("Filter", (matches) => {
            this.matches = matches;
            this.render();
        });
        const [first, ...others] = this.headings;
        const head = element(
            "thead",
            element("tr", first, this.hasPlaces && element("th", "Source"), ...others),
        );
        const toolbar = element("div.toolbar", element("h2", table.title), table.rows.length > 1 && filter);
        fill(
            card,
            toolbar,
            this.histograms,
            element("div.wide", element("table", head, this.body)),
            this.foot,
        );
        this.render();
    }

    private chosenRows(): Row[] {
        const { order, matches, table } = this;
        const isFound = (label: number): boolean =>
            matches === undefined || isMatch(label, matches) || matches(placeOf(label)?.brief ?? "");
        const labelsOf = (row: Row): number[] => [
            ...row.cells.filter((_, column) => table.columns[column].unit === "label"),
            ...(row.stack ?? []),
        ];
        const compare =
            table.columns[order].unit === "label"
                ? (left: number, right: number) => alphabetically.compare(nameOf(left), nameOf(right))
                : (left: number, right: number) => left - right;
        return table.rows
            .filter((row) => labelsOf(row).some(isFound))
            .sort(
                (left, right) => compare(left.cells[order], right.cells[order]) * (this.isAscending ? 1 : -1),
            );
    }

    private render(): void {
        const { order, table } = this;
        const rows = this.chosenRows();
        const direction = this.isAscending ? "ascending" : "descending";
        this.headings.forEach((heading, column) => (heading.ariaSort = column === order ? direction : null));
        const max = Math.max(...table.rows.map((row) => row.cells[order]));
        fill(this.body, ...rows.slice(0, this.limit).map((row) => this.lineOf(row, max)));
        this.renderHistograms(rows);

        const more = button("Show more", () => {
            this.limit *= 5;
            this.render();
        });
        const cut = `the page holds the ${count(table.rows.length)} largest of ${count(table.total)}`;
        const notes = [
            rows.length === 0 && "Nothing matches",
            rows.length > this.limit && `${count(this.limit)} of ${count(rows.length)}`,
            table.total > table.rows.length && cut,
        ];
        const note = notes.filter((each) => each !== false).join(" · ");
        fill(this.foot, rows.length > this.limit && more, note !== "" && note);
    }

    private renderHistograms(rows: Row[]): void {
        for (const plot of this.plots) plot.destroy();
        const all = rows.flatMap((row) => (row.histogram ? { row, histogram: row.histogram } : []));
        const telling = all.filter(
            ({ histogram }) => histogram.counts.reduce((sum, each) => sum + each) >= 10,
        );
        const shown = (telling.length > 0 ? telling : all)
            .slice(0, histogramCount)
            .map((each) => ({ ...each, holder: element("div") }));
        const figures = shown.map(({ row, histogram: { p50, p99 }, holder }) => {
            const name = element("span.name", briefName(nameOf(row.cells[0])));
            const note = element("span.status", `p50 ${duration(p50)} · p99 ${duration(p99)}`);
            return element("figure", element("figcaption", name, note), holder);
        });
        fill(this.histograms, ...figures);
        this.plots = shown.map(({ histogram, holder }) => new HistogramPlot(holder, histogram));
    }

    /** `max` is the largest value of the column that the table is sorted by. */
    private lineOf(row: Row, max: number): HTMLElement {
        const { columns } = this.table;
        const [first, ...others] = columns.map(({ unit }, column) => {
            const text = textOf(this.table, row, column);
            if (unit === "label")
                return Object.assign(
                    element("td.name", column === 0 && text.length < 70 ? text : briefName(text)),
                    {
                        title: text,
                    },
                );
            const cell = element("td.number", text);
            if (column === this.order && unit !== "time")
                cell.style.setProperty("--share", percent(row.cells[column], max).replace("< ", ""));
            return cell;
        });
        const place = this.hasPlaces && element("td.place", placeOf(row.cells[0])?.brief);
        const line = element("tr", first, place, ...others);
        const open = (): void => {
            showRow(this.table, row);
            // The panel has made the page narrower, or shorter.
            line.scrollIntoView({ block: "nearest", inline: "start" });
        };
        line.tabIndex = 0;
        line.addEventListener("click", open);
        line.addEventListener("keydown", (event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            open();
        });
        return line;
    }
}
