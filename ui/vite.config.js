import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { licenses } from "./scripts/licenses.js";
import { publish } from "./scripts/publish.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: { alias: { "@": here("src") } },
  plugins: [licenses(here(".")), publish()],
  build: {
    outDir: here("../src/watchbill/server/static"),
    write: false,
    emptyOutDir: false,
    target: "es2023",
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
});
