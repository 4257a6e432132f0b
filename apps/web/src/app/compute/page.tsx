export { ComputePage as default } from "~/features/compute/compute-page.tsx";

export const metadata = { title: "Compute" };
