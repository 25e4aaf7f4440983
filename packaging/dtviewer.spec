# The PyInstaller specification, run by bundle.py.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
import icons
import notices
import trimming

from dtviewer import __version__
from dtviewer.data.readers.reading import TABLE_SUFFIXES
from dtviewer.scene.pages.page_setup import SQL_DIALECTS
from dtviewer.storage.project import PROJECT_SUFFIX

# SQLGlot imports a dialect by name, which PyInstaller cannot see.
sql_dialect_modules = [f"sqlglot.dialects.{name}" for name in SQL_DIALECTS]
# These are imported by compiled modules, or by name.
reader_modules = [name for package in ("arro3.core", "arro3.io", "narwhals", "pyreadstat") for name in collect_submodules(package)]

analysis = Analysis(
    ["entry.py"],
    hiddenimports=[*collect_submodules("dtviewer"), "numba.extending", *sql_dialect_modules, *reader_modules],
    datas=[*collect_data_files("dtviewer"), *collect_data_files("chardet"), *copy_metadata("numba")],
    excludes=trimming.UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
    # The kernels' source identifies their compiled code, and python-pptx seeks its templates from its directories.
    # The Python export copies definitions from the source of the last three.
    module_collection_mode={
        "dtviewer.model.kernels": "py",
        "pptx": "pyz+py",
        "dtviewer.data": "pyz+py",
        "dtviewer.model.tree.surrogates": "pyz+py",
        "dtviewer.export.python": "pyz+py",
    },
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(trimming.CARRIED_LIBRARIES)
binaries = trimming.filter_entries(analysis.binaries)
datas = trimming.filter_entries(analysis.datas)
# That hook gives matplotlib a new directory, so that it would list the fonts again at each start.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_mplconfig"]

notice = Path(workpath, notices.NAME)
notices.write_notices(notice, [source for _, source, _ in (*analysis.pure, *scripts, *binaries) if source])
datas.append((notices.NAME, str(notice), "DATA"))

icon = None
if sys.platform == "win32":
    icon = Path(workpath, "icon.ico")
    icons.write_ico(icon)
elif sys.platform == "darwin":
    icon = Path(workpath, "icon.icns")
    icons.write_icns(icon)

program = EXE(
    PYZ(analysis.pure), scripts, exclude_binaries=True, name="dtviewer", console=False, icon=icon and str(icon), upx=False
)
collection = COLLECT(program, binaries, datas, name="dtviewer", upx=False)

if sys.platform == "linux":
    trimming.strip_symbols(Path(collection.name, "_internal"))
elif sys.platform == "darwin":
    project = {"CFBundleTypeName": "dtviewer project", "CFBundleTypeRole": "Editor", "LSHandlerRank": "Owner"}
    table = {"CFBundleTypeName": "Table", "CFBundleTypeRole": "Viewer", "LSHandlerRank": "Alternate"}
    BUNDLE(
        collection,
        name="dtviewer.app",
        icon=str(icon),
        bundle_identifier="app.dtviewer",
        version=__version__,
        info_plist={
            "LSMinimumSystemVersion": "14.0",  # the oldest that the pinned libraries' wheels run on
            "NSPrincipalClass": "NSApplication",
            "CFBundleDocumentTypes": [
                {**project, "CFBundleTypeExtensions": [PROJECT_SUFFIX[1:]], "CFBundleTypeIconFile": icon.name},
                {**table, "CFBundleTypeExtensions": [suffix[1:] for suffix in TABLE_SUFFIXES]},
            ],
        },
    )
