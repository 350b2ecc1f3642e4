/** What the modules for Flink and Kafka Streams share: rules as bytes, and outcomes of events. */
package org.rowmatch.stream;
