import uPlot from "uplot";

import { axis } from "./axis";
import type { Histogram } from "./data";
import { followWidth } from "./dom";
import { count, duration, percent, tick } from "./format";
import { colorOfSeries, font, onThemeChange, style } from "./theme";
import { hideTooltip, showTooltip } from "./tooltip";

const height = 150;
const bucketsPerDoubling = 4;
const plots = new Set<uPlot>();
onThemeChange(() => plots.forEach((plot) => plot.redraw(false)));

function startOf(position: number): number {
    const doublings = position / bucketsPerDoubling;
    return 2 ** Math.floor(doublings) * (1 + doublings - Math.floor(doublings));
}

function positionOf(nanoseconds: number): number {
    const power = Math.floor(Math.log2(Math.max(nanoseconds, 1)));
    return (power + Math.max(nanoseconds, 1) / 2 ** power - 1) * bucketsPerDoubling;
}

/** The positions of round durations, as many as there is room for. */
function roundPositions(min: number, max: number, capacity: number): number[] {
    const within = (factors: number[], stride: number): number[] =>
        Array.from({ length: 20 }, (_, power) => factors.map((factor) => factor * 10 ** (power * stride)))
            .flat()
            .map(positionOf)
            .filter((position) => position >= min && position <= max);
    const choices = [within([1, 2, 5], 1), within([1, 3], 1), within([1], 1), within([1], 2)];
    return choices.find((positions) => positions.length * 52 <= capacity) ?? within([1], 3);
}

function markPercentiles(plot: uPlot, { p50, p99 }: Histogram): void {
    const { ctx: context, bbox } = plot;
    const ratio = devicePixelRatio;
    context.save();
    context.font = font(10 * ratio, 500);
    context.textBaseline = "bottom";
    context.fillStyle = style("faint");
    for (const [name, value, side] of [
        ["p50", p50, "right"],
        ["p99", p99, "left"],
    ] as const) {
        const x = Math.round(plot.valToPos(positionOf(value), "x", true));
        context.fillRect(x, bbox.top - 12 * ratio, ratio, bbox.height + 12 * ratio);
        context.textAlign = side;
        context.fillText(name, x + (side === "left" ? 4 : -3) * ratio, bbox.top - 2 * ratio);
    }
    context.restore();
}

/** Both axes are logarithmic, so that a single slow instance shows beside a million quick ones. */
export class HistogramPlot {
    private readonly plot: uPlot;

    constructor(parent: HTMLElement, histogram: Histogram) {
        const { first, counts } = histogram;
        const margin = Math.max(1, (16 - counts.length) / 2);
        const total = counts.reduce((sum, each) => sum + each, 0);
        const max = Math.max(...counts, 8);
        const powers = Array.from({ length: Math.floor(Math.log10(max)) + 1 }, (_, power) => 10 ** power);
        const options: uPlot.Options = {
            width: parent.clientWidth,
            height,
            padding: [18, 18, 0, 0],
            legend: { show: false },
            cursor: { x: false, y: false, points: { show: false }, drag: { x: false } },
            scales: {
                x: { time: false, range: [first - margin, first + counts.length + margin] },
                y: { distr: 3, range: () => [0.5, max * 1.2] },
            },
            axes: [
                axis({
                    size: 26,
                    grid: { show: false },
                    splits: (plot, _, min, max) => roundPositions(min, max, plot.width - 60),
                    values: (_, positions) => positions.map((position) => tick(startOf(position), "ns")),
                }),
                axis({
                    size: 44,
                    splits: () => powers.filter((_, power) => powers.length < 7 || power % 2 === 0),
                    filter: (_, values) => values,
                    values: (_, values) => values.map((value) => tick(value, "count")),
                }),
            ],
            series: [
                {},
                {
                    paths: uPlot.paths.bars?.({ size: [0.86, 40] }),
                    fill: () => colorOfSeries(0, 0.75),
                    width: 0,
                    points: { show: false },
                },
            ],
            hooks: { draw: [(plot) => markPercentiles(plot, histogram)] },
        };
        // uPlot takes the bars' width from their neighbours, so even a lone bar gets two.
        const bars = [0, ...counts, 0].map((each) => (each > 0 ? each : null));
        const plot = new uPlot(options, [bars.map((_, index) => first + index - 0.5), bars], parent);
        plot.over.addEventListener("pointerleave", hideTooltip);
        plot.over.addEventListener("pointermove", (event) => {
            const bucket = Math.floor(plot.posToVal(event.offsetX, "x"));
            const instances = counts[bucket - first] ?? 0;
            const bounds = `${duration(startOf(bucket))} to ${duration(startOf(bucket + 1))}`;
            if (instances > 0)
                showTooltip(event, bounds, `${count(instances)} (${percent(instances, total)})`);
            else hideTooltip();
        });
        followWidth(parent, (width) => plot.setSize({ width, height }));
        plots.add((this.plot = plot));
    }

    destroy(): void {
        plots.delete(this.plot);
        this.plot.destroy();
    }
}
