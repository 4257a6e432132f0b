export { BenchmarkPage as default } from "~/features/compute/benchmark-page.tsx";

export const metadata = { title: "GPU benchmark" };
