<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.rowmatch</groupId>
  <artifactId>jdmn</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>com.goldmansachs.jdmn</groupId>
      <artifactId>jdmn-core</artifactId>
      <version>9.0.0</version>
    </dependency>
  </dependencies>
</project>
