// Usage: node pyodide.mjs purereg.pyz houses.csv
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.FS.writeFile("/purereg.pyz", readFileSync(process.argv[2]));
pyodide.FS.writeFile("/houses.csv", readFileSync(process.argv[3]));
const conforms = pyodide.runPython(`
import sys
sys.path.insert(0, "/purereg.pyz")
import purereg
from purereg.conformance import run, verdict_text

purereg.fit("/houses.csv", "price ~ area + town", alpha="cv").save("/model.json")
assert purereg.load("/model.json").score("/houses.csv")["r_squared"] > 0.5
verdict = run(purereg.get_backend("python"))
print("Pyodide, Python", sys.version.split()[0])
print(verdict_text(verdict))
verdict["conforms"]
`);
process.exit(conforms ? 0 : 1);
