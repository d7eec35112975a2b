<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.penstock</groupId>
    <artifactId>penstock</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>penstock-runtime</artifactId>
  <description>Keeps an engine current: policy sources, reports, the ledger, the store and metrics.</description>

  <dependencies>
    <dependency>
      <groupId>dev.penstock</groupId>
      <artifactId>penstock-engine</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.vertx</groupId>
      <artifactId>vertx-core</artifactId>
      <!-- Vert.x runs without Jackson 2 and databind. Penstock reads JSON with Jackson 3's core. -->
      <exclusions>
        <exclusion>
          <groupId>com.fasterxml.jackson.core</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>tools.jackson.core</groupId>
          <artifactId>jackson-databind</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.vertx</groupId>
      <artifactId>vertx-redis-client</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>${micrometer.version}</version>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2-mvstore</artifactId>
      <!-- After a crash, 2.5.252 can reopen at an earlier commit, and so lose acknowledged holds.
           StateFolderTest shows it. -->
      <version>2.4.240</version>
    </dependency>
    <dependency>
      <groupId>com.nimbusds</groupId>
      <artifactId>nimbus-jose-jwt</artifactId>
      <version>10.10</version>
    </dependency>
    <dependency>
      <groupId>dev.penstock</groupId>
      <artifactId>penstock-testkit</artifactId>
    </dependency>
    <dependency>
      <!-- Signs tokens that Nimbus has had no part in. -->
      <groupId>org.bitbucket.b_c</groupId>
      <artifactId>jose4j</artifactId>
      <version>0.9.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <!-- Tests damage ledgers, and must meet the MVStore that users have, which asserts nothing. -->
    <!-- The heap is an enforcer's at its default limit, since bounds follow from it. -->
    <argLine>-da:org.h2... -Xmx128m -XX:+UseSerialGC -XX:+UseCompactObjectHeaders -XX:MarkSweepAlwaysCompactCount=1</argLine>
  </properties>
</project>
