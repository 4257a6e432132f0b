import type { ModelFolder } from "@trainwright/api";
import { InputError } from "@trainwright/core";
import type { Db } from "@trainwright/db";
import { zipSync } from "fflate";
import { createContext } from "./context.ts";

export async function downloadFolder(load: (db: Db) => Promise<ModelFolder>): Promise<Response> {
  try {
    const { name, files } = await load(createContext().db);
    // Weights do not compress.
    const zip = zipSync({ [name]: files }, { level: 0 });
    const headers = { "content-type": "application/zip", "content-disposition": `attachment; filename="${name}.zip"` };
    return new Response(zip as Uint8Array<ArrayBuffer>, { headers });
  } catch (error) {
    if (error instanceof InputError) return new Response(error.message, { status: 404 });
    throw error;
  }
}
