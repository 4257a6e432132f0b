// To install a package with workspaces from git, npm first installs its temporary clone. In a global install that
// links the clone in the package's place, and the link dies with the clone. An empty folder there gets the real files.
import { mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { _PACOTE_NO_PREPARE_: isFromGit, npm_config_global: isGlobal, npm_config_global_prefix: prefix } = process.env;
if (isFromGit && isGlobal && prefix) {
  const place = join(prefix, "lib/node_modules/trainwright");
  if (realpathSync(place) === process.cwd()) {
    unlinkSync(place);
    mkdirSync(place);
  }
}
