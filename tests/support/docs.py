import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text() for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
EXAMPLES = [example for text in PAGES.values() for example in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)]
EXAMPLES += [file.read_text() for file in ROOT.glob("examples/*.yaml")]
