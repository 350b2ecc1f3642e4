<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.rowmatch</groupId>
  <artifactId>feel-oracle</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.kie</groupId>
      <artifactId>kie-dmn-feel</artifactId>
      <version>10.1.0</version>
    </dependency>
  </dependencies>
</project>
