<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.shufflepack</groupId>
    <artifactId>shufflepack-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>spark4-tests</artifactId>
  <description>
    The job and plugin tests of jvm/spark again, on Spark 4 and Scala 2.13, against the jar that was
    built for Spark 3.5 and Scala 2.12. The doubles are compiled anew, as RAPIDS is for each Scala.
  </description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <scala.version>2.13.18</scala.version>
    <spark4.version>4.3.0</spark4.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.shufflepack</groupId>
      <artifactId>shufflepack</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>${spark4.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-streaming_2.13</artifactId>
      <version>${spark4.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
      <version>5.14.0</version>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>../rapids-doubles/src/main</sourceDirectory>
    <testSourceDirectory>../spark/src/test/java</testSourceDirectory>
    <testResources>
      <testResource>
        <directory>../spark/src/test/resources</directory>
      </testResource>
    </testResources>

    <plugins>
      <plugin>
        <groupId>net.alchim31.maven</groupId>
        <artifactId>scala-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <testIncludes>
            <testInclude>**/*JobTest.java</testInclude>
            <testInclude>**/BlockLengthTest.java</testInclude>
            <testInclude>**/ClusterTest.java</testInclude>
            <testInclude>**/EnvelopeShuffleTest.java</testInclude>
            <testInclude>**/MetricsTest.java</testInclude>
            <testInclude>**/RapidsShimTest.java</testInclude>
            <testInclude>**/RemoteShuffleTest.java</testInclude>
            <testInclude>**/UnfitSparkTest.java</testInclude>
            <testInclude>**/SparkLz4StreamTest.java</testInclude>
          </testIncludes>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
