import { execFile } from "node:child_process";
import { basename, dirname, normalize } from "node:path";
import { promisify } from "node:util";
import { z } from "zod";

const run = promisify(execFile);

const DESCRIBE_PYTHON = `
import glob, json, os, sys, zoneinfo
extensions = next(path for path in sys.path if path.endswith("lib-dynload"))
print(json.dumps({
    "executable": os.path.realpath(sys._base_executable),
    "prefix": os.path.realpath(sys.base_prefix),
    "folders": [os.path.dirname(os.__file__), extensions, *filter(os.path.isdir, zoneinfo.TZPATH)],
    "extensions": glob.glob(extensions + "/*.so"),
}))`;
const PythonLayout = z.object({
  executable: z.string(),
  prefix: z.string(),
  folders: z.array(z.string()),
  extensions: z.array(z.string()),
});

export type PythonFiles = Omit<z.infer<typeof PythonLayout>, "extensions"> &
  Record<"libraries" | "wheelLibraries", string[]>;

/** What the manylinux standard lets a wheel expect of the system, beyond the C library. */
const OF_WHEELS = [
  "libstdc++.so.6",
  "libgcc_s.so.1",
  "libz.so.1",
  "libm.so.6",
  "libdl.so.2",
  "librt.so.1",
  "libpthread.so.0",
  "libutil.so.1",
];

function listLibraries(python: string, extensions: string[], names: string[] = []) {
  if (process.platform === "darwin") return run("otool", ["-L", python, ...extensions]);
  // It is what ldd does, but once for all the files. They are named from their folder, as LD_PRELOAD splits at spaces.
  const LD_PRELOAD = [...extensions.map((path) => `./${basename(path)}`), ...names].join(" ");
  const env = { LD_TRACE_LOADED_OBJECTS: "1", LD_PRELOAD } as unknown as NodeJS.ProcessEnv;
  return run(python, ["--version"], { cwd: dirname(extensions[0] ?? python), env });
}

/** The interpreter, its standard library with its time zones, and the shared libraries that those load: nothing else of the machine. */
export async function pythonFiles(python: string): Promise<PythonFiles> {
  const describe = async (program: string) =>
    PythonLayout.parse(JSON.parse((await run(program, ["-I", "-S", "-c", DESCRIBE_PYTHON])).stdout));
  // Asked twice: through a venv or a link, Python reports other folders than it does when run directly.
  const { extensions, ...layout } = await describe((await describe(python)).executable);

  async function librariesOf(...asked: [extensions: string[], names?: string[]]): Promise<string[]> {
    // It fails if any one file is static, but still lists the rest.
    const listing = await listLibraries(layout.executable, ...asked).catch((error: { stdout?: string }) => error);
    const found = (listing.stdout ?? "").matchAll(/^\s+(?:\S+ => )?(\/.*) \((?:0x|compatibility)/gm);
    return [...new Set([...found].map(([, path = ""]) => normalize(path)))];
  }
  const libraries = [...(await librariesOf(extensions)), "/etc/ld.so.cache"];
  const wheelLibraries = (await librariesOf([], OF_WHEELS)).filter((path) => !libraries.includes(path));
  return { ...layout, libraries, wheelLibraries };
}
