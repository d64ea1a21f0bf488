import "./filters.css";
import { useState } from "preact/hooks";
import { folderName } from "@/format";

export type Filters = Record<string, string | undefined>;
export type Choice = [value: string, label: string];

export interface FilterProps {
  filters: Filters;
  onChange: (changes: Filters) => void;
}

interface ChipProps {
  label: string;
  value: string;
  choices: Choice[];
  onChange: (value: string) => void;
}

/** As wide as what it says, with the system's own picker laid over it. */
export function Chip({ label, value, choices, onChange }: ChipProps) {
  const known = choices.find(([choice]) => choice === value);
  return (
    <span class="chip" data-set={value !== ""}>
      <span class="truncate" aria-hidden="true">
        {value ? (known?.[1] ?? value) : label}
      </span>
      <select aria-label={label} value={value} onChange={(e) => onChange(e.currentTarget.value)}>
        {(known ? choices : [...choices, [value, value]]).map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </span>
  );
}

interface PickerProps extends FilterProps {
  name: string;
  label: string;
  choices?: Choice[];
}

export function Picker({ name, label, choices = [], filters, onChange }: PickerProps) {
  return (
    <Chip
      label={label}
      value={filters[name] ?? ""}
      choices={[["", `Any ${label.toLowerCase()}`], ...choices]}
      onChange={(value) => onChange({ [name]: value })}
    />
  );
}

// Each starts so many days ago, and takes in today.
const PERIODS: Choice[] = [
  ["all", "All time"],
  ["today", "Today"],
  ["6d", "Past 7 days"],
  ["29d", "Past 30 days"],
  ["89d", "Past 90 days"],
  ["custom", "Between"],
];

/** Sets `since` and `until`. With neither, the period is `usual`. */
export function Period({ filters, onChange, usual = "all" }: FilterProps & { usual?: string }) {
  const { since = usual, until } = filters;
  const [choosing, setChoosing] = useState(false);
  const custom = choosing || Boolean(until) || !PERIODS.some(([value]) => value === since);
  const date = (name: string, label: string) => (
    <input
      class="chip"
      type="date"
      aria-label={label}
      value={filters[name]?.match(/^\d+-\d+-\d+$/)?.[0] ?? ""}
      onChange={(event) => onChange({ [name]: event.currentTarget.value })}
    />
  );
  return (
    <>
      <Chip
        label="Date"
        value={custom ? "custom" : since === "all" && usual === "all" ? "" : since}
        choices={PERIODS.map(([value, text]) => [
          value === "all" && usual === "all" ? "" : value,
          text,
        ])}
        onChange={(value) => {
          setChoosing(value === "custom");
          if (value !== "custom") onChange({ since: value === usual ? "" : value, until: "" });
        }}
      />
      {custom && date("since", "From")}
      {custom && date("until", "To")}
    </>
  );
}

/** A folder's name, or its whole path where two have the same name. */
export function projectChoices(paths: string[] = []): Choice[] {
  const names = paths.map(folderName);
  return paths.map((path) => {
    const name = folderName(path);
    return [path, names.indexOf(name) === names.lastIndexOf(name) ? name : path];
  });
}
