import { data, hasInstants, type LabelId, nameOf } from "../data";
import { briefName, count } from "../format";
import { causeKinds } from "../profile";
import { colorOfName, font, onThemeChange, style } from "../theme";
import { gutter, rightMargin, view } from "../view";
import { fitText } from "./canvas";
import { type Band, canFold, headingHeight, type Hit, type Row, rowHeight, shownRows } from "./layout";
import { firstWhere, type Slice } from "./row";

export interface Scene {
    bands: Band[];
    width: number;
    /** What is in sight of the layout, in its pixels. */
    top: number;
    bottom: number;
    /** During a search. */
    matches?: Set<Slice>;
    selected?: Hit;
    /** The times between which the pointer is being dragged. */
    dragged?: [number, number];
}

const barHeight = rowHeight - 1;
const colors = new Map<LabelId, string>();
onThemeChange(() => colors.clear());

function captionOf(slice: Slice): string {
    const name = briefName(nameOf(slice.label));
    return slice.count === 1 ? name : `${name}${slice.isMixed ? " and others" : ""} ×${count(slice.count)}`;
}

export class Painter {
    private readonly right: number;
    /** Pixels per nanosecond. */
    private readonly scale: number;

    constructor(
        private readonly context: CanvasRenderingContext2D,
        private readonly scene: Scene,
    ) {
        this.right = scene.width - rightMargin;
        this.scale = (this.right - gutter) / view.span;
    }

    paint(): void {
        const { context, scene } = this;
        context.translate(0, -scene.top);
        for (const time of view.ticks(this.right - gutter).times) this.column(time, time, style("grid"));
        context.font = font();
        for (const row of scene.bands.flatMap(shownRows))
            if (row.top + rowHeight > scene.top && row.top < scene.bottom) this.row(row);
        context.globalAlpha = 1;
        for (const [begin, end] of data.timeline.losses) this.column(begin, end, style("loss-wash"));
        for (const band of scene.bands) this.names(band);
        if (scene.selected) this.outline(scene.selected);
        if (scene.dragged) this.column(Math.min(...scene.dragged), Math.max(...scene.dragged), style("wash"));
    }

    private xOf(time: number): number {
        return Math.max(gutter, Math.min(this.right, gutter + (time - view.begin) * this.scale));
    }

    private column(begin: number, end: number, color: string): void {
        if (end < view.begin || begin > view.end) return;
        const { top, bottom } = this.scene;
        const left = Math.floor(this.xOf(begin));
        this.context.fillStyle = color;
        this.context.fillRect(left, top, Math.max(Math.floor(this.xOf(end)) - left, 1), bottom - top);
    }

    private colorOf(row: Row, slice: Slice): string {
        const { label } = slice;
        if (slice.causeKind !== undefined && !this.scene.matches?.has(slice))
            return style(`state-${causeKinds[slice.causeKind]}`);
        if (this.scene.matches) return style(this.scene.matches.has(slice) ? "match" : "unmatched");
        if (row.kind === "waits") return style("wait");
        if (row.kind === "sleeps") return style("unmatched");
        let color = colors.get(label);
        if (color === undefined) colors.set(label, (color = colorOfName(nameOf(label))));
        return color;
    }

    /** Slices that are narrower than a pixel share it: the longest colours it, and all say how strongly. */
    private row(row: Row): void {
        const { slices } = row;
        const { matches } = this.scene;
        let pixel = -1;
        let covered = 0;
        let heaviest = -1;
        let chosen: Slice | undefined;
        const flush = (): void => {
            if (heaviest < 0 || !chosen) return;
            this.context.globalAlpha = heaviest > 2 ? 1 : Math.min(0.55 + 0.45 * covered, 1);
            this.bar(row, chosen, pixel, 1);
            covered = 0;
            heaviest = -1;
        };
        let index = firstWhere(slices, (slice) => slice.end >= view.begin);
        for (; index < slices.length && slices[index].begin <= view.end; index++) {
            const slice = slices[index];
            const left = this.xOf(slice.begin);
            const width = this.xOf(slice.end) - left;
            if (width >= 2) {
                flush();
                this.wide(row, slice, left, width);
                continue;
            }
            if (Math.floor(left) !== pixel) flush();
            pixel = Math.floor(left);
            covered += hasInstants(row.kind) ? 1 : width * slice.coverage;
            const weight = width + (matches?.has(slice) ? 3 : 0);
            if (weight > heaviest) [heaviest, chosen] = [weight, slice];
            if (width > 1) {
                this.context.globalAlpha = 0.55 + 0.45 * slice.coverage;
                this.bar(row, slice, pixel + 1, 1);
            }
        }
        flush();
    }

    private bar(row: Row, slice: Slice, left: number, width: number): void {
        const { context } = this;
        context.fillStyle = this.colorOf(row, slice);
        if (hasInstants(row.kind)) context.fillRect(left, row.top + 4, Math.max(width, 2), barHeight - 8);
        else context.fillRect(left, row.top, width, barHeight);
    }

    private wide(row: Row, slice: Slice, left: number, width: number): void {
        const { context } = this;
        context.globalAlpha = 0.55 + 0.45 * slice.coverage;
        this.bar(row, slice, left, width > 4 ? width - 0.75 : width);
        context.globalAlpha = 1;
        if (slice.count > 1 && width > 8) {
            // A comb along the foot tells a run from a single slice.
            context.fillStyle = style("card");
            for (let x = left + 2; x < left + width - 1; x += 4) context.fillRect(x, row.top + 13, 2, 3);
        }
        if (width < 28 || hasInstants(row.kind)) return;
        context.fillStyle = style("on-bar");
        let caption = captionOf(slice);
        // Scopes say least, so they go first.
        if (context.measureText(caption).width > width - 8) caption = caption.replace(/^(\w+::?)+(?=\w)/, "");
        fitText(context, caption, left + 4, row.top + barHeight / 2 + 0.5, width - 8);
    }

    private names(band: Band): void {
        const { context, scene } = this;
        let top = band.top;
        if (band.hasHeading) {
            context.fillStyle = style("background");
            context.fillRect(0, top, scene.width, headingHeight);
            context.fillStyle = style("text");
            context.font = font(12, 600);
            fitText(context, nameOf(band.thread.process), 14, top + headingHeight / 2, scene.width - 28);
            top += headingHeight;
        }
        // The name stays in sight for as long as its thread does.
        top = Math.min(Math.max(top, scene.top), band.bottom - 2 * rowHeight - 8);
        context.fillStyle = style("text");
        context.font = font(12, 500);
        fitText(context, nameOf(band.thread.name), 26, top + 13, gutter - 72);
        context.fillStyle = style("faint");
        context.font = font();
        fitText(context, band.thread.id, 26, top + 28, gutter - 72);
        if (canFold(band)) context.fillText(band.isFolded ? "▸" : "▾", 13, top + 13);
        context.font = font(10);
        context.textAlign = "right";
        for (const row of band.rows)
            if (row.isFirst) context.fillText(row.kind, gutter - 8, row.top + rowHeight / 2);
        context.textAlign = "left";
        context.fillStyle = style("line");
        context.fillRect(0, band.bottom - 1, scene.width, 1);
    }

    private outline({ band, row, slice }: Hit): void {
        if (slice.end < view.begin || slice.begin > view.end || !shownRows(band).includes(row)) return;
        const left = this.xOf(slice.begin);
        this.context.strokeStyle = style("text");
        this.context.lineWidth = 1.5;
        const width = this.xOf(slice.end) - left;
        // A frame around a narrow slice would hide it.
        const margin = width < 4 ? 3 : 0;
        this.context.strokeRect(left - margin, row.top, Math.max(width, 2) + 2 * margin, barHeight);
    }
}
