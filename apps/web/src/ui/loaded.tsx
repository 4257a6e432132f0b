import Link from "next/link";
import type { ReactNode } from "react";
import { isGone } from "~/data/trpc.tsx";
import { Button } from "./button.tsx";
import { Notice } from "./notice.tsx";

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: { message: string } | null; refetch(): unknown };
  children(data: Data): ReactNode;
}

/** Data that has loaded stays on the page if a later refetch fails, unless it has been deleted. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>) {
  if (isGone(query.error))
    return (
      <Notice tone="warn">
        {query.error?.message} It may have been deleted.{" "}
        <Link href="/" className="link underline">
          See all runs
        </Link>
      </Notice>
    );
  if (query.data !== undefined) return children(query.data);
  if (!query.error)
    return <div role="status" aria-label="Loading" className="h-32 rounded-lg bg-sunken motion-safe:animate-pulse" />;
  return (
    <Notice tone="bad">
      <span className="mr-3">{query.error.message}</span>
      <Button onClick={() => query.refetch()}>Try again</Button>
    </Notice>
  );
}
