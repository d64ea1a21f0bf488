import { effect, signal } from "@preact/signals";

const KEY = "watchbill.theme";

export const theme = signal(localStorage.getItem(KEY) ?? "system");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem(KEY, theme.value);
});
