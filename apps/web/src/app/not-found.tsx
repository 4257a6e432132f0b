import Link from "next/link";
import { Notice } from "~/ui/notice.tsx";

export default function NotFound() {
  return (
    <Notice tone="warn">
      There is no such page.{" "}
      <Link href="/" className="link">
        See all runs
      </Link>
    </Notice>
  );
}
