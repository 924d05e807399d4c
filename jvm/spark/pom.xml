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

  <artifactId>shufflepack</artifactId>
  <description>The one jar: the Spark codec, the RAPIDS plugin, its shim and the native library</description>

  <properties>
    <native.directory>${project.basedir}/../../target/release</native.directory>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_${scala.binary.version}</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
    <!-- Both come with Spark, at these versions. -->
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
      <version>2.16.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.7</version>
      <scope>provided</scope>
    </dependency>
    <!-- Only orders the build. The shim's classes are resources here, never on a class path. -->
    <dependency>
      <groupId>dev.shufflepack</groupId>
      <artifactId>rapids-shim</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>provided</scope>
    </dependency>

    <dependency>
      <groupId>dev.shufflepack</groupId>
      <artifactId>rapids-doubles</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.binary.version}</artifactId>
      <version>${spark.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- Spark's version, which its event log needs. Maven would pick Avro's older one. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>2.15.2</version>
      <scope>test</scope>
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
    <resources>
      <resource>
        <directory>${native.directory}</directory>
        <includes>
          <include>libshufflepack.so</include>
        </includes>
        <targetPath>dev/shufflepack/native/${os.name}/${os.arch}</targetPath>
      </resource>
      <resource>
        <directory>../rapids-shim/target/classes</directory>
        <targetPath>dev/shufflepack/rapids-shim</targetPath>
      </resource>
    </resources>

    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
            <id>native-library-is-built</id>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <!-- requireFilesExist rejects a path with ".." or a link in it. -->
                <requireFilesSize>
                  <minsize>1</minsize>
                  <maxsize>1000000000</maxsize>
                  <message>Run `cargo build --release -p shufflepack-jni` first.</message>
                  <files>
                    <file>${native.directory}/libshufflepack.so</file>
                  </files>
                </requireFilesSize>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
