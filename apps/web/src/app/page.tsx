export { RunListPage as default } from "~/features/runs/run-list-page.tsx";
