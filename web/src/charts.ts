// Memory and counters over time, below the timeline and in step with it.

import uPlot from "uplot";

import { axis } from "./axis";
import { type Chart, data, nameOf } from "./data";
import { button, element, followWidth } from "./dom";
import { countOf, moment, quantity, tick } from "./format";
import { colorOfSeries, onThemeChange } from "./theme";
import { hideTooltip, showTooltip } from "./tooltip";
import { followWheel, gutter, rightMargin, view } from "./view";

const height = 128;
const shownAtFirst = 6;
const byteSteps = Array.from({ length: 63 }, (_, power) => 2 ** power);

/** All series over the times of any of them, each value held until the next and to the trace's end. */
function align(chart: Chart): [number[], ...(number | null)[][]] {
    const timesOf = chart.series.map(({ steps }) => {
        let time = 0;
        return steps.map((step) => (time += step));
    });
    const times = [...new Set([...data.timeline.stretch, ...timesOf.flat()])].sort(
        (left, right) => left - right,
    );
    const columns = chart.series.map(({ values }, series) => {
        let next = 0;
        return times.map((time) => {
            while (timesOf[series][next] <= time) next++;
            return next > 0 ? values[next - 1] : null;
        });
    });
    return [times, ...columns];
}

function swatch(index: number): HTMLElement {
    const made = element("i.swatch");
    made.style.background = colorOfSeries(index);
    return made;
}

/** From zero, unless that would flatten what is shown into a line. */
function valueRange(min: number | null, max: number | null): uPlot.Range.MinMax {
    if (min === null || max === null) return [0, 1];
    const spread = max - min;
    if (spread > 0 && spread < Math.abs(max) / 10) return [min - spread / 10, max + spread / 10];
    return min === 0 && max === 0 ? [0, 1] : [Math.min(min * 1.08, 0), Math.max(max * 1.08, 0)];
}

function optionsOf(chart: Chart, firstColor: number): uPlot.Options {
    const isWhole = chart.series.every(({ values }) => values.every(Number.isInteger));
    const wholeSteps = Array.from({ length: 20 }, (_, power) => [1, 2, 5].map((each) => each * 10 ** power));
    const steps = chart.unit === "bytes" ? byteSteps : wholeSteps.flat();
    return {
        width: 0,
        height,
        padding: [8, rightMargin, 0, 0],
        legend: { show: false },
        cursor: {
            y: false,
            points: { show: false },
            drag: { x: true, setScale: false },
            sync: { key: "time" },
            bind: { dblclick: () => null },
        },
        scales: {
            x: { time: false, range: () => [view.begin, view.end] },
            y: { range: (_, min, max) => valueRange(min, max) },
        },
        axes: [
            axis({
                size: 24,
                splits: (plot) => view.ticks(plot.width - gutter - rightMargin).times,
                values: (plot, times) =>
                    times.map((time) => moment(time, view.ticks(plot.width - gutter - rightMargin).step)),
            }),
            axis({
                size: gutter,
                space: 24,
                ...(isWhole && { incrs: steps }),
                values: (_, values) => values.map((value) => tick(value, chart.unit)),
            }),
        ],
        series: [
            {},
            ...chart.series.map((_, index) => ({
                paths: uPlot.paths.stepped?.({ align: 1 }),
                stroke: () => colorOfSeries(firstColor + index),
                fill: () => colorOfSeries(firstColor + index, chart.series.length === 1 ? 0.14 : 0),
                width: 1.25,
                points: { show: false },
            })),
        ],
    };
}

function addChart(parent: HTMLElement, chart: Chart, place: number): void {
    const firstColor = chart.series.length === 1 ? place : 0;
    const keys = chart.series.map(({ name }, index) =>
        element("span", swatch(firstColor + index), nameOf(name)),
    );
    const holder = element("div");
    parent.append(element("div.chart", element("div.legend", element("h3", chart.title), ...keys), holder));
    const [times, ...columns] = align(chart);
    const options = { ...optionsOf(chart, firstColor), width: holder.clientWidth };
    const plot = new uPlot(options, [times, ...columns], holder);

    plot.hooks.setSelect = [
        ({ select: { left, width } }) => {
            if (width > 3) view.show(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
            plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
        },
    ];
    plot.over.addEventListener("dblclick", () => view.showAll());
    plot.over.addEventListener("pointerleave", hideTooltip);
    plot.over.addEventListener("pointermove", (event) => {
        const time = plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");
        const nearest = plot.valToIdx(time);
        const at = times[nearest] > time ? nearest - 1 : nearest;
        const lines = chart.series.map(({ name }, index) => {
            const value = columns[index][at] ?? null;
            const text = value === null ? "none yet" : quantity(value, chart.unit);
            return element("span", swatch(firstColor + index), `${nameOf(name)}: ${text}`);
        });
        showTooltip(event, `${chart.title} at ${moment(time, view.span / 1000)}`, ...lines);
    });
    followWheel(plot.over);
    followWidth(holder, (width) => plot.setSize({ width, height }));
    view.onChange(() => plot.setScale("x", { min: view.begin, max: view.end }));
    onThemeChange(() => {
        keys.forEach((key, index) => key.firstChild?.replaceWith(swatch(firstColor + index)));
        plot.redraw(false);
    });
}

export function addCharts(card: HTMLElement): void {
    const add = (from: number, to?: number): void =>
        data.charts.slice(from, to).forEach((chart, index) => addChart(card, chart, from + index));
    add(0, shownAtFirst);
    if (data.charts.length <= shownAtFirst) return;
    const more = button(`Show ${countOf(data.charts.length - shownAtFirst, "more chart")}`, () => {
        more.parentElement?.remove();
        add(shownAtFirst);
    });
    card.append(element("div.foot", more));
}
