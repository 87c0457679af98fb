"""Makes a package look installed, by writing the metadata that pip would."""


def declare(folder, package, entry_points):
    """`entry_points` is {group: {name: "module:object"}}. It takes effect where `folder` is on the import path."""
    metadata = folder / f"{package.replace('-', '_')}-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    groups = (
        f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
        for group, entries in entry_points.items()
    )
    (metadata / "entry_points.txt").write_text("".join(groups))
