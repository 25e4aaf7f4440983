<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-dtviewer-project">
    <comment>dtviewer project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="dtviewer"/>
    <glob pattern="*.dtree"/>
  </mime-type>
  <mime-type type="text/x-arff">
    <comment>Weka table</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.arff"/>
  </mime-type>
  <mime-type type="application/x-spss-sav">
    <comment>SPSS data file</comment>
    <glob pattern="*.sav"/>
    <glob pattern="*.zsav"/>
  </mime-type>
  <mime-type type="application/x-spss-por">
    <comment>SPSS portable data file</comment>
    <glob pattern="*.por"/>
  </mime-type>
  <mime-type type="application/x-stata-dta">
    <comment>Stata data file</comment>
    <glob pattern="*.dta"/>
  </mime-type>
  <mime-type type="application/x-sas-data">
    <comment>SAS data set</comment>
    <glob pattern="*.sas7bdat"/>
  </mime-type>
  <mime-type type="application/x-sas-xport">
    <comment>SAS transport file</comment>
    <glob pattern="*.xpt"/>
  </mime-type>
  <mime-type type="application/vnd.apache.parquet">
    <comment>Parquet file</comment>
    <glob pattern="*.parquet"/>
  </mime-type>
</mime-info>
