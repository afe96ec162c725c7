import { data } from "../data";
import { clamp, element } from "../dom";
import { duration, moment } from "../format";
import { colorOfSeries, font, style } from "../theme";
import { gutter, rightMargin, view } from "../view";
import { prepare } from "./canvas";
import type { Layout } from "./layout";

const stripHeight = 34;
const rulerHeight = 24;
const bucketCount = 400;

/** How many slices start in each part of the trace. */
function activityOf(layout: Layout): Float64Array {
    const buckets = new Float64Array(bucketCount);
    const bucketOf = (time: number): number =>
        clamp(Math.floor(((time - view.first) / view.whole) * bucketCount), 0, bucketCount - 1);
    layout.forEachSlice((slice) => {
        const first = bucketOf(slice.begin);
        const last = slice.count > 1 ? bucketOf(slice.end) : first;
        for (let bucket = first; bucket <= last; bucket++)
            buckets[bucket] += slice.count / (last - first + 1);
    });
    return buckets;
}

/** The whole trace in a strip, with the part that is shown marked on it; and the ruler of that part. */
export class Overview {
    readonly canvas = element("canvas.overview");
    private readonly activity: Float64Array;
    private plotWidth = 1;

    constructor(layout: Layout) {
        this.activity = activityOf(layout);
        let drag: { from: number; offset?: number } | undefined;
        const timeAt = (event: PointerEvent): number =>
            view.first + clamp((event.offsetX - gutter) / this.plotWidth, 0, 1) * view.whole;
        const isInWindow = (time: number): boolean =>
            view.span < view.whole &&
            Math.abs(time - view.begin - view.span / 2) <= view.span / 2 + view.whole / 300;
        this.canvas.addEventListener("pointerdown", (event) => {
            const from = timeAt(event);
            drag = { from, offset: isInWindow(from) ? from - view.begin : undefined };
            this.canvas.setPointerCapture(event.pointerId);
        });
        this.canvas.addEventListener("pointermove", (event) => {
            const time = timeAt(event);
            if (drag === undefined) this.canvas.style.cursor = isInWindow(time) ? "grab" : "crosshair";
            else if (drag.offset !== undefined) view.show(time - drag.offset, time - drag.offset + view.span);
            else if (time !== drag.from) view.show(Math.min(time, drag.from), Math.max(time, drag.from));
        });
        this.canvas.addEventListener("lostpointercapture", (event) => {
            const time = timeAt(event);
            if (time === drag?.from) view.show(time - view.span / 2, time + view.span / 2);
            drag = undefined;
        });
    }

    paint(width: number): void {
        const context = prepare(this.canvas, width, stripHeight + rulerHeight);
        this.plotWidth = width - gutter - rightMargin;
        context.font = font();
        context.fillStyle = style("faint");
        context.fillText("Activity", 26, stripHeight / 2);
        context.fillText(`${duration(view.span)} shown`, 26, stripHeight + rulerHeight / 2);
        this.paintStrip(context);
        this.paintRuler(context);
        context.fillStyle = style("line");
        context.fillRect(0, stripHeight + rulerHeight - 1, width, 1);
    }

    private paintStrip(context: CanvasRenderingContext2D): void {
        const xOf = (time: number): number =>
            gutter + clamp((time - view.first) / view.whole, 0, 1) * this.plotWidth;
        const max = Math.max(...this.activity, 1);
        context.beginPath();
        this.activity.forEach((slices, index) => {
            const height = slices > 0 ? Math.max((slices / max) * (stripHeight - 4), 1) : 0;
            const left = gutter + (index / bucketCount) * this.plotWidth;
            context.rect(left, stripHeight - height, this.plotWidth / bucketCount, height);
        });
        context.fillStyle = colorOfSeries(0, 0.4);
        context.fill();
        context.fillStyle = style("loss");
        for (const [begin, end] of data.timeline.losses)
            if (end >= view.first && begin <= view.first + view.whole)
                context.fillRect(xOf(begin), 0, Math.max(xOf(end) - xOf(begin), 2), 3);
        if (view.span === view.whole) return;
        const width = Math.max(xOf(view.end) - xOf(view.begin), 2);
        context.fillStyle = style("wash");
        context.fillRect(xOf(view.begin), 0, width, stripHeight);
        context.strokeStyle = style("accent");
        context.strokeRect(xOf(view.begin), 0.5, width, stripHeight - 1);
    }

    private paintRuler(context: CanvasRenderingContext2D): void {
        const { times, step } = view.ticks(this.plotWidth);
        for (const time of times) {
            const x = Math.floor(gutter + ((time - view.begin) / view.span) * this.plotWidth);
            context.fillStyle = style("line");
            context.fillRect(x, stripHeight + 6, 1, rulerHeight - 6);
            context.fillStyle = style("faint");
            const text = moment(time, step);
            if (x + context.measureText(text).width < gutter + this.plotWidth + rightMargin - 6)
                context.fillText(text, x + 5, stripHeight + rulerHeight / 2);
        }
    }
}
