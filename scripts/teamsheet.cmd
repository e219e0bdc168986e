@echo off
rem The teamsheet command on Windows, installed on first use.
if defined PYTHON ("%PYTHON%" "%~dp0install.py" studio) else (py -3 "%~dp0install.py" studio)
if errorlevel 1 exit /b 1
"%~dp0..\.venv\Scripts\teamsheet.exe" %*
