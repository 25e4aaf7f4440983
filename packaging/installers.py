"""Packs the built app for this system. bundle.py runs this, in the environment that it built from."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import icons
import notices
from build_paths import APP, BUILD, DIST, PACKAGING

from dtviewer import __version__
from dtviewer.data.readers.reading import TABLE_SUFFIXES
from dtviewer.gui.shell.launcher import DEBIAN_PACKAGES

_SYSTEM_NAME = platform.system().replace("Darwin", "macos")
_STEM = f"dtviewer-{__version__}-{_SYSTEM_NAME}-{platform.machine()}".lower()


def build_linux_archive(staging_directory: Path) -> Path:
    """Build the .tar.gz archive, and return its path."""
    shutil.copytree(APP, staging_directory / "dtviewer", symlinks=True)
    (staging_directory / "dtviewer" / notices.NAME).symlink_to(Path("_internal", notices.NAME))
    archive = DIST / f"{_STEM}.tar.gz"
    _run_command("tar", "--owner=0", "--group=0", "-czf", archive, "-C", staging_directory, "dtviewer")
    return archive


def build_debian_package(staging_directory: Path) -> Path:
    """Build the .deb package, and return its path."""

    def prepare_path(name: str) -> Path:
        (staging_directory / name).parent.mkdir(parents=True, exist_ok=True)
        return staging_directory / name

    shutil.copytree(APP, prepare_path("opt/dtviewer"), symlinks=True)
    prepare_path("usr/bin/dtviewer").symlink_to("/opt/dtviewer/dtviewer")
    shutil.copy(APP / "_internal" / notices.NAME, prepare_path("usr/share/doc/dtviewer/copyright"))
    shutil.copy(PACKAGING / "linux" / "dtviewer.desktop", prepare_path("usr/share/applications/dtviewer.desktop"))
    shutil.copy(PACKAGING / "linux" / "file-types.xml", prepare_path("usr/share/mime/packages/dtviewer.xml"))
    shutil.copy(icons.SOURCE, prepare_path("usr/share/icons/hicolor/scalable/apps/dtviewer.svg"))
    for size in icons.SIZES:
        icons.render_icon(size).save(prepare_path(f"usr/share/icons/hicolor/{size}x{size}/apps/dtviewer.png"))
    architecture = _run_command("dpkg", "--print-architecture").strip()
    # What was built against this system's C library needs one at least as new.
    _, libc_version = platform.libc_ver()
    dependencies = [f"libc6 (>= {libc_version})", "libstdc++6", "zlib1g", *DEBIAN_PACKAGES.split()]
    control_path = prepare_path("DEBIAN/control")
    kibibytes = _run_command("du", "-sk", staging_directory).split()[0]
    template = (PACKAGING / "linux" / "control").read_text()
    control_text = template.format(
        version=__version__, architecture=architecture, depends=", ".join(dependencies), kibibytes=kibibytes
    )
    control_path.write_text(control_text)
    _run_command("chmod", "-R", "u+w,go=rX", staging_directory)
    package = DIST / f"dtviewer_{__version__}_{architecture}.deb"
    _run_command("dpkg-deb", "--root-owner-group", "-Zzstd", "-z12", "--build", staging_directory, package)
    return package


def build_windows_installer(staging_directory: Path) -> Path:
    """Build the Inno Setup installer, and return its path."""
    default_directory = Path(os.environ["PROGRAMFILES(X86)"], "Inno Setup 6")
    compiler = shutil.which("iscc") or shutil.which("iscc", path=default_directory)
    if not compiler:
        sys.exit(f"The app is in {APP}. Its installer needs Inno Setup 6, with iscc on the path.")
    icons.write_ico(staging_directory / "icon.ico")
    registry_entries = [
        f'Root: HKCU; Subkey: "Software\\Classes\\{suffix}\\OpenWithProgids"; ValueType: string; '
        'ValueName: "dtviewer.table"; ValueData: ""; Flags: uninsdeletevalue\n'
        for suffix in TABLE_SUFFIXES
    ]
    (staging_directory / "tables.iss").write_text("".join(registry_entries))
    script = shutil.copy(PACKAGING / "windows" / "installer.iss", staging_directory)
    _run_command(compiler, "/Q", f"/DVersion={__version__}", f"/DApp={APP}", f"/O{DIST}", f"/F{_STEM}-setup", script)
    return DIST / f"{_STEM}-setup.exe"


def build_disk_image(staging_directory: Path) -> Path:
    """Build the macOS .dmg image, and return its path."""
    _run_command("ditto", APP, staging_directory / APP.name)  # keeps the links and attributes that the signature covers
    shutil.copy(APP / "Contents" / "Resources" / notices.NAME, staging_directory)
    (staging_directory / "Applications").symlink_to("/Applications")
    staging_directory.chmod(0o755)
    image = DIST / f"{_STEM}.dmg"
    _run_command(
        "hdiutil", "create", "-ov", "-volname", "dtviewer", "-format", "ULFO", "-srcfolder", staging_directory, image
    )
    return image


def _run_command(*command: str | Path) -> str:
    """Run `command` and return its output. Raise CalledProcessError if it fails."""
    return subprocess.check_output(command, text=True)


if __name__ == "__main__":
    build_functions = {
        "linux": [build_linux_archive, build_debian_package],
        "win32": [build_windows_installer],
        "darwin": [build_disk_image],
    }
    for build_installer in build_functions[sys.platform]:
        with tempfile.TemporaryDirectory(dir=BUILD) as directory:
            installer = build_installer(Path(directory))
        print(f"{installer} ({installer.stat().st_size / 1e6:.0f} MB)")
