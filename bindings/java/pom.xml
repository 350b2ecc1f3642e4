<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.rowmatch</groupId>
  <artifactId>rowmatch</artifactId>
  <version>0.1.0</version>
  <name>rowmatch</name>
  <description>Decision tables, filters, decisions and flows, compiled to native code</description>
  <licenses>
    <license><name>MIT</name></license>
    <license><name>Apache-2.0</name></license>
  </licenses>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <arrow.version>19.0.0</arrow.version>
    <cargo.profile>release</cargo.profile>
    <cargo.skip>false</cargo.skip>
    <cargo.target>${project.basedir}/../../target</cargo.target>
    <!-- The folder that has the native library. -->
    <native.dir>${cargo.target}/${cargo.profile}</native.dir>
    <native.os>linux</native.os>
    <native.arch>${os.arch}</native.arch>
    <native.file>librowmatch_java.so</native.file>
    <native.folder>${native.os}-${native.arch}</native.folder>
    <tested.jar>${project.build.directory}/${project.build.finalName}.jar</tested.jar>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-c-data</artifactId>
      <version>${arrow.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-unsafe</artifactId>
      <version>${arrow.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.23.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>6.1.3</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <id>cargo</id>
            <phase>generate-resources</phase>
            <goals><goal>run</goal></goals>
            <configuration>
              <skip>${cargo.skip}</skip>
              <target>
                <exec executable="cargo" failonerror="true">
                  <arg line="build --package rowmatch-java --profile ${cargo.profile} --target-dir"/>
                  <arg file="${cargo.target}"/>
                </exec>
              </target>
            </configuration>
          </execution>
          <execution>
            <id>native-library</id>
            <phase>process-resources</phase>
            <goals><goal>run</goal></goals>
            <configuration>
              <target>
                <fileset id="libraries" dir="${native.dir}" includes="${native.file}"/>
                <fail message="${native.dir} has no ${native.file}">
                  <condition><resourcecount refid="libraries" count="0"/></condition>
                </fail>
                <delete dir="${project.build.outputDirectory}/org/rowmatch/native"/>
                <copy todir="${project.build.outputDirectory}/org/rowmatch/native/${native.folder}">
                  <fileset refid="libraries"/>
                </copy>
                <copy todir="${project.build.outputDirectory}/META-INF">
                  <fileset dir="${project.basedir}/../.." includes="LICENSE-*"/>
                </copy>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <compilerArgs>
            <!-- Arrow's classes have annotations whose own classes it leaves out. -->
            <arg>-Xlint:all,-classfile</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>org.rowmatch</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <!-- The tests are of the jar, so they run in `verify` and not before it is built. -->
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
        <executions>
          <execution>
            <id>default-test</id>
            <phase>integration-test</phase>
          </execution>
        </executions>
        <configuration>
          <classesDirectory>${tested.jar}</classesDirectory>
          <argLine>-Xcheck:jni --add-opens=java.base/java.nio=ALL-UNNAMED</argLine>
          <systemPropertyVariables>
            <checkout>${project.basedir}/../..</checkout>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <googleJavaFormat><version>1.28.0</version></googleJavaFormat>
            <removeUnusedImports/>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>ready-made</id>
      <activation><property><name>native.dir</name></property></activation>
      <properties><cargo.skip>true</cargo.skip></properties>
    </profile>
    <profile>
      <id>debug</id>
      <activation><property><name>cargo.profile</name><value>dev</value></property></activation>
      <properties><native.dir>${cargo.target}/debug</native.dir></properties>
    </profile>
    <profile>
      <id>x86_64</id>
      <activation><os><arch>amd64</arch></os></activation>
      <properties><native.arch>x86_64</native.arch></properties>
    </profile>
    <profile>
      <id>alpine</id>
      <activation><file><exists>/etc/alpine-release</exists></file></activation>
      <properties><native.os>linux-musl</native.os></properties>
    </profile>
    <profile>
      <id>macos</id>
      <activation><os><family>mac</family></os></activation>
      <properties>
        <native.os>macos</native.os>
        <native.file>librowmatch_java.dylib</native.file>
      </properties>
    </profile>
    <profile>
      <id>windows</id>
      <activation><os><family>windows</family></os></activation>
      <properties>
        <native.os>windows</native.os>
        <native.file>rowmatch_java.dll</native.file>
      </properties>
    </profile>
    <profile>
      <!-- For a release: native.platforms has a folder for each platform, and the jar takes them all. -->
      <id>all-platforms</id>
      <activation><property><name>native.platforms</name></property></activation>
      <properties>
        <cargo.skip>true</cargo.skip>
        <native.dir>${native.platforms}</native.dir>
        <native.file>*/*rowmatch_java.*</native.file>
        <native.folder>.</native.folder>
      </properties>
    </profile>
  </profiles>
</project>
