<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.penstock</groupId>
    <artifactId>penstock</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>penstock-engine</artifactId>
  <description>Decides every request. No I/O and no threads of its own.</description>

  <dependencies>
    <dependency>
      <groupId>dev.penstock</groupId>
      <artifactId>penstock-crds</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <!-- Maps and lists of primitives, so that a look-up boxes nothing. -->
      <groupId>org.agrona</groupId>
      <artifactId>agrona</artifactId>
      <version>2.6.1</version>
    </dependency>
    <dependency>
      <groupId>dev.penstock</groupId>
      <artifactId>penstock-testkit</artifactId>
    </dependency>
  </dependencies>
</project>
