setup:
  - {type: postgresql_database, values: {name: shop}}
  - {type: postgresql_role, values: {name: clerk}}
  - {type: postgresql_role, values: {name: staff}}
  - {type: postgresql_role, values: {name: guest}}
  - {type: postgresql_server, values: {server_name: far, fdw_name: postgres_fdw}}
named:
  postgresql_database: {name: orders}
  postgresql_extension: {name: citext}
  postgresql_grant_role: {role: clerk, grant_role: staff}
  postgresql_physical_replication_slot: {name: standby}
  postgresql_publication: {name: changes, database: shop, all_tables: true}
  postgresql_role: {name: app}
  postgresql_schema: {name: sales, database: shop}
  postgresql_server: {server_name: near, fdw_name: postgres_fdw}
  postgresql_user_mapping: {server_name: far, user_name: clerk}
refused:
  postgresql_function: {name: one, returns: integer, language: sql, body: select 1}
unnamed:
  postgresql_default_privileges: {database: postgres, role: guest, owner: postgres, object_type: table, privileges: [SELECT]}
  postgresql_grant: {database: shop, role: public, object_type: database, privileges: []}
