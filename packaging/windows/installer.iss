; For Inno Setup 6.3 or newer. installers.py supplies Version, App, icon.ico and tables.iss.

[Setup]
AppId=dtviewer
AppName=dtviewer
AppVersion={#Version}
PrivilegesRequired=lowest
DefaultDirName={autopf}\dtviewer
DisableProgramGroupPage=yes
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
SetupIconFile=icon.ico
UninstallDisplayIcon={app}\dtviewer.exe
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An older version's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#App}\*"; DestDir: "{app}"; Flags: ignoreversion recursesubdirs
Source: "{#App}\_internal\THIRD-PARTY-NOTICES.txt"; DestDir: "{app}"

[Icons]
Name: "{autoprograms}\dtviewer"; Filename: "{app}\dtviewer.exe"

[Registry]
Root: HKCU; Subkey: "Software\Classes\.dtree"; ValueType: string; ValueData: "dtviewer.project"; Flags: uninsdeletevalue uninsdeletekeyifempty
Root: HKCU; Subkey: "Software\Classes\dtviewer.project"; ValueType: string; ValueData: "dtviewer project"; Flags: uninsdeletekey
Root: HKCU; Subkey: "Software\Classes\dtviewer.project\DefaultIcon"; ValueType: string; ValueData: "{app}\dtviewer.exe,0"
Root: HKCU; Subkey: "Software\Classes\dtviewer.project\shell\open\command"; ValueType: string; ValueData: """{app}\dtviewer.exe"" ""%1"""
; Tables keep their usual program, and gain dtviewer under "Open with".
Root: HKCU; Subkey: "Software\Classes\dtviewer.table"; ValueType: string; ValueData: "Table"; Flags: uninsdeletekey
Root: HKCU; Subkey: "Software\Classes\dtviewer.table\shell\open\command"; ValueType: string; ValueData: """{app}\dtviewer.exe"" ""%1"""
#include "tables.iss"

[Run]
Filename: "{app}\dtviewer.exe"; Description: "Open dtviewer"; Flags: nowait postinstall skipifsilent
