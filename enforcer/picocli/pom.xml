<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.penstock</groupId>
    <artifactId>penstock</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>penstock-picocli</artifactId>
  <description>
    picocli's published source, unchanged, compiled for Java 17. Its own jar is for Java 5, which
    JDK 25 keeps out of an AOT cache: that costs each enforcer 50 ms at start, and a MiB.
  </description>

  <properties>
    <spotless.skip>true</spotless.skip>
  </properties>

  <build>
    <sourceDirectory>${project.build.directory}/source</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>info.picocli</groupId>
                  <artifactId>picocli</artifactId>
                  <version>${picocli.version}</version>
                  <classifier>sources</classifier>
                </artifactItem>
              </artifactItems>
              <includes>picocli/AutoComplete.java,picocli/CommandLine.java</includes>
              <outputDirectory>${project.build.sourceDirectory}</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <!-- The linters are for the code that is written here. -->
        <configuration combine.self="override" />
      </plugin>
    </plugins>
  </build>
</project>
