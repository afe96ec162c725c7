import { data, type Unit } from "./data";

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const precise = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 7 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const timeUnits: [number, string][] = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
    [1, "ns"],
];

/** Rounds as the command's printf does: a value that is exactly halfway goes to the even digit. */
function fixed(value: number, digits: number): string {
    const exact = value.toFixed(digits + 60);
    const kept = exact.slice(0, -60).replace(/\.$/, "");
    return /^50*$/.test(exact.slice(-60)) && /[02468]$/.test(kept) ? kept : value.toFixed(digits);
}

function threeDigits(value: number): string {
    const size = Math.abs(value);
    return fixed(value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

export function count(value: number): string {
    return grouped.format(value);
}

export function countOf(value: number, noun: string): string {
    return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** As format_duration() of src/text/quantity.cpp. */
export function duration(nanoseconds: number): string {
    if (nanoseconds < 999.5) return `${Math.round(nanoseconds)} ns`;
    const names = ["µs", "ms", "s"];
    let rank = 0;
    let value = nanoseconds / 1000;
    for (; value >= 999.5 && rank + 1 < names.length; rank++) value /= 1000;
    return `${threeDigits(value)} ${names[rank]}`;
}

/** As format_size() of src/text/quantity.cpp. */
export function bytes(size: number): string {
    if (Math.abs(size) < 1024) return `${Math.round(size)} B`;
    const names = ["KiB", "MiB", "GiB", "TiB"];
    let rank = 0;
    let value = size / 1024;
    for (; Math.abs(value) >= 1024 && rank + 1 < names.length; rank++) value /= 1024;
    return `${fixed(value, Number.isInteger(value) ? 0 : 1)} ${names[rank]}`;
}

/** For a tooltip, which has little room. */
export function shortened(text: string): string {
    const longest = 160;
    return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

/** A time in the unit that suits the whole trace, with the digits that tell it from one `step` later. */
export function moment(time: number, step = data.duration / 1e5): string {
    const [size, name] = timeUnits.find(([each]) => data.duration >= each) ?? [1, "ns"];
    const digits = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
    return `${(time / size).toFixed(Math.max(0, digits))} ${name}`;
}

/** As --begin and --end take it. */
export function epochSeconds(time: number): string {
    const total = BigInt(data.begin) + BigInt(Math.round(time));
    const digits = (total < 0n ? -total : total).toString().padStart(10, "0");
    return `${total < 0n ? "-" : ""}${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

export function percent(part: number, whole: number): string {
    const share = whole > 0 ? (100 * part) / whole : 0;
    return share > 0 && share < 0.05 ? "< 0.1%" : `${share.toFixed(1)}%`;
}

export function quantity(value: number, unit: Unit): string {
    switch (unit) {
        case "count":
            return count(value);
        case "ns":
            return duration(value);
        case "time":
            return moment(value);
        case "bytes":
            return bytes(value);
        case "rate":
            return `${value >= 99.95 ? count(value) : threeDigits(value)}/s`;
        case "number":
            if (Math.abs(value) >= 1e18) return value.toExponential(3);
            return Number.isInteger(value) ? count(value) : precise.format(value);
    }
}

/** For an axis: without needless zeros, and short. */
export function tick(value: number, unit: Unit): string {
    if (unit === "count") return compact.format(value);
    return quantity(value, unit).replace(/\.0+ |(\.\d)0 /, "$1 ");
}

/** A qualified C++ name, or a template's, without template arguments, parameters and return type. */
export function briefName(name: string): string {
    // All that tells one bound member function from another is its class.
    const bound = /^std::_Bind<[^(]*\(([\w:]+)::\*/.exec(name);
    if (bound) return `std::bind(${bound[1]}::*)`;
    const plain = name.replace(/\[abi:\w+\]|\(anonymous namespace\)::/g, "");
    let depth = 0;
    let brief = "";
    // An operator's own brackets open nothing.
    for (const token of plain.match(/operator(\(\)|->|<=>|<<?=?|>>?=?)|./gs) ?? []) {
        if (token === "<" || token === "(") depth++;
        else if (token === ">" || token === ")") depth--;
        else if (depth === 0) brief += token;
    }
    const qualified = /^(?:.* )?(\w+::\S*(?: new| delete)?) ?(?: const)?$/.exec(brief.trim());
    // Only a template's name starts with its return type.
    const template = />\(.*\)$/.test(plain) ? /^[\w:*& ]+ (\w+)$/.exec(brief) : null;
    return depth === 0 && brief !== plain ? ((qualified ?? template)?.[1] ?? plain) : plain;
}
