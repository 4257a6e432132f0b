export { TaskListPage as default } from "~/features/tasks/task-list-page.tsx";

export const metadata = { title: "Tasks" };
