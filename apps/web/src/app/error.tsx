"use client";
import { Button } from "~/ui/button.tsx";
import { Notice } from "~/ui/notice.tsx";

export default function ErrorPage({ error, reset }: { error: Error; reset(): void }) {
  return (
    <Notice tone="bad">
      <span className="mr-3">This page could not be drawn: {error.message}</span>
      <Button onClick={reset}>Try again</Button>
    </Notice>
  );
}
